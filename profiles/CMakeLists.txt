gpucheck_layer(profiles PUBLIC gpucheck_core PRIVATE gpucheck_yaml)
file(GLOB shipped CONFIGURE_DEPENDS shipped/*.yaml)
gpucheck_embed(gpucheck_profiles profiles::shipped_files ${shipped})
