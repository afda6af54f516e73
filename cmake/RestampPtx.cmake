# Drivers refuse PTX stamped newer than themselves, and each clang stamps its own favourite. The kernels use nothing
# past ISA 3.0, which driver 295 reads; a test has ptxas confirm that.
file(READ ${PTX} code)
string(REGEX REPLACE "\n\\.version [0-9]+\\.[0-9]+\n" "\n.version 3.0\n" code "${code}")
if(NOT code MATCHES "\n\\.version 3\\.0\n\\.target sm_20")
  file(REMOVE ${PTX})
  message(FATAL_ERROR "${PTX} is not PTX for sm_20")
endif()
file(WRITE ${PTX} "${code}")
