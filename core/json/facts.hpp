#pragma once

#include "core/facts.hpp"
#include "core/json/mapping.hpp"

namespace gpucheck::inline core {

template <>
struct Mapping<GpuCode> {
  static void write(JsonWriter& out, const GpuCode& code) { out.string(code.name()); }
  static void read(const JsonValue& json, GpuCode& code) {
    const auto parsed = GpuCode::parse(json.as_string());
    expect_json(parsed.has_value(), "a name such as sm_90");
    code = *parsed;
  }
};

// These names are the report format: add to them, but rename and remove none.
GPUCHECK_RECORD(OsRelease, id, like, version, name);
GPUCHECK_RECORD(User, id, name, groups, home);
GPUCHECK_RECORD(Job, scheduler, id, queue, cores, gpus);
GPUCHECK_RECORD(Host, name, os, arch, kernel, glibc, cores, user, platform, container, scheduler, job);
GPUCHECK_RECORD(SearchEntry, text, real, world_writable);
GPUCHECK_RECORD(ModuleFolder, variable, path, real);
GPUCHECK_RECORD(EnvironmentModule, name, toolkit, cuda, file, folders);
GPUCHECK_RECORD(Environment, variables, path, ld_library_path, loaded_modules, available_modules, tools, cmake,
                temporary_bytes);
GPUCHECK_RECORD(LibraryFile, path, real, route, state, version, listed_in);
GPUCHECK_RECORD(LibrarySearch, soname, files);
GPUCHECK_RECORD(DevelopmentLibrary, link, header, runtime);
GPUCHECK_RECORD(Installation, root, nvcc, version, library_folder);
GPUCHECK_RECORD(Compiler, path, family, version, glibc);
GPUCHECK_RECORD(ToolkitVariable, name, value, exists, toolkit);
GPUCHECK_RECORD(DanglingLink, path, target);
GPUCHECK_RECORD(Toolkit, nvcc, version, root, include_folder, library_folder, architectures, host_compiler,
                newest_host_compiler, unmarked_math, other_compilers, header, installations, variables, dangling_links,
                default_root);
GPUCHECK_RECORD(ToolRun, command, exit_code, output, seconds);
GPUCHECK_RECORD(Build, targets, run);
GPUCHECK_RECORD(PciDevice, bus_id, device_id, device_class, driver, numa_node, slot_width, root_port, bridges, slot,
                responds, iommu, redirecting_ports);
GPUCHECK_RECORD(KernelModule, version, open);
GPUCHECK_RECORD(ModuleFile, path, older_than_boot, module, built_for, is_signed);
GPUCHECK_RECORD(ModuleBlock, module, file, line);
GPUCHECK_RECORD(DeviceFile, path, usable, group, mode);
GPUCHECK_RECORD(Xid, code, bus_id, line, count, is_cleared);
GPUCHECK_RECORD(PcieError, bus_id, line, is_cleared);
GPUCHECK_RECORD(KernelLog, driver_lines, xids, switch_errors, pcie_errors, reaches_driver_load);
GPUCHECK_RECORD(DriverPackaging, runfile, dkms, akmods, packages);
GPUCHECK_RECORD(Kernel, loaded, on_disk, other_kernels, modules, blocks, secure_boot, device_files, log, packaging);
GPUCHECK_RECORD(DockerSettings, runtime, runtime_exists, runtime_is_default, cdi);
GPUCHECK_RECORD(Docker, daemon, chosen_by, has_system_daemon, settings_file, settings);
GPUCHECK_RECORD(Apptainer, name, uses_container_cli, binds_libcuda);
GPUCHECK_RECORD(ContainerToolkitSettings, no_cgroups, mode);
GPUCHECK_RECORD(CdiFile, path, devices, driver, missing_files);
GPUCHECK_RECORD(ContainerHost, docker, podman, podman_hook, apptainer, toolkit_programs, toolkit_settings, cdi_files,
                cdi_denied, has_cdi_refresh, in_lxc);
GPUCHECK_RECORD(OpenClPlatform, name, devices);
GPUCHECK_RECORD(UnreachableGpu, index, reason);
GPUCHECK_RECORD(Driver, libcuda_search, nvml_search, libcuda, max_cuda, visible_gpus, nvml_driver_version, nvml_version,
                unreachable_gpus);
GPUCHECK_RECORD(RdmaPort, name, link_layer, state, physical_state, gigabits_per_second, lanes);
GPUCHECK_RECORD(Node, memory_bytes, is_virtual, rdma_ports, peer_memory, fabric_manager);
GPUCHECK_RECORD(Rate, median, lowest, highest);
GPUCHECK_RECORD(PcieLink, generation, width);
GPUCHECK_RECORD(TransferKind, direction, bytes, pinned, write_combined, timed_by_cpu);
GPUCHECK_RECORD(Transfer, direction, bytes, pinned, gigabytes_per_second, wrong_words, link);
GPUCHECK_RECORD(PeerTransfer, to_device, direct, bytes, gigabytes_per_second, wrong_words, access_error);
GPUCHECK_RECORD(ConcurrentCopies, bytes, gigabytes_per_second, wrong_words, wrong_at_devices);
GPUCHECK_RECORD(MatmulShape, rows, inner, columns);
GPUCHECK_RECORD(Pace, clock_mhz, multiply_adds_per_cycle);
GPUCHECK_RECORD(Reading, seconds, temperature, watts, clock_mhz, memory_clock_mhz, slowdown_reasons);
GPUCHECK_RECORD(Matmul, shape, gigaflops, wrong_rows, wrong_multiprocessors, pace, sensors);
GPUCHECK_RECORD(TensorMatmul, precision, instruction, product);
GPUCHECK_RECORD(Fault, multiprocessor, unit, wrong_runs, runs);
GPUCHECK_RECORD(Laggard, multiprocessor, time_ratio);
GPUCHECK_RECORD(UnitTest, unit, multiprocessors, operations, laggards);
GPUCHECK_RECORD(MultiprocessorTest, units, faults, seconds);
GPUCHECK_RECORD(EncodedClip, mode, frames, wrong_frames);
GPUCHECK_RECORD(MemoryError, address, expected, found, pattern);
GPUCHECK_RECORD(Memtest, free_bytes, tested_bytes, patterns, seconds, unswept_bytes, wrong_words, wrong_bits, errors);
GPUCHECK_RECORD(BurnLoad, load, precision, seconds, wrong_values, rate, clock_mhz, multiply_adds_per_cycle, sensors);
GPUCHECK_RECORD(Burn, size, seconds, products, wrong_values, unchecked_products, readings, loads, faults);
GPUCHECK_RECORD(GpuTests, edition, free_bytes, kernels, bandwidth, peers, peers_at_once, matmul, matmul_double, tensor,
                multiprocessors, encoder, memtest, burn);
GPUCHECK_RECORD(CudaDevice, index, bus_id, name, uuid, compute_capability, memory_bytes, multiprocessors, attributes);
GPUCHECK_RECORD(GpuProcess, id, owner, name, memory_bytes);
GPUCHECK_RECORD(RemappedRows, correctable, uncorrectable, pending, failed);
GPUCHECK_RECORD(NvLinkGroup, leads_to, bus_id, count, nvml_version);
GPUCHECK_RECORD(NvLinkErrors, crc, replays, recoveries);
GPUCHECK_RECORD(Fabric, stage, error, is_degraded, has_unhealthy_route);
GPUCHECK_RECORD(NvmlDevice, bus_id, name, uuid, serial, vbios, minor_number, active_nvlinks, nvlinks, chip_to_chip,
                link, widest_link, uncorrected_ecc_errors, retired_pages, retirement_pending, remapped_rows,
                slowdown_reasons, temperature, mig_instances, processes, load_percent, used_memory_bytes, watts,
                power_limit_watts, default_power_limit_watts, default_clock_mhz, index, module_id, persistence_mode,
                inactive_nvlinks, nvlink_errors, pcie_replays, exhausted_banks, sram_is_worn_out, recovery_action,
                fabric, mig_profiles);
GPUCHECK_RECORD(Gpu, bus_id, selected, cuda, nvml, tests, program, nvml_afterwards, new_xids);
GPUCHECK_RECORD(LinkFault, kind, soname, needed_by, file, symbol, least_version, hidden_copy, toolkit_copy,
                other_versions, installed_wheel, required_wheel, conda_package);
GPUCHECK_RECORD(FrameworkRun, step, passed, tests, error, timed_out, incompatible_package, libraries, seconds);
GPUCHECK_RECORD(PythonPackage, name, version, installer, distributions, is_dependency, is_cuda_build, cuda, gpu_code,
                extends, overwritten_by, mismatched_parts, link_faults, run);
GPUCHECK_RECORD(TritonTools, c_compiler, python_header, libcuda_link);
GPUCHECK_RECORD(PythonRuntime, cuda, folder);
GPUCHECK_RECORD(JupyterKernel, name, interpreter, uses_this_environment);
GPUCHECK_RECORD(PythonEnvironment, interpreter, dead_link, is_link_denied, root, version, installer, conda_program,
                is_externally_managed, lock_file, package_folders, packages, versions, unread_distributions, runtimes,
                triton, tests_all, jupyter_kernels);
GPUCHECK_RECORD(LoadedCudaLibrary, path, route, needed_by, missing_symbol);
GPUCHECK_RECORD(SoughtLibrary, soname, needed_by, toolkit_copy);
GPUCHECK_RECORD(GpuCodeFile, path, is_program, gpu_code);
GPUCHECK_RECORD(CommandRun, program, exit_status, signal, seconds, used_gpu, libraries, sought, gpu_code_files,
                messages);
GPUCHECK_RECORD(Facts, host, environment, pci, kernel, driver, gpus, toolkit, libraries, opencl, build, python, command,
                containers, node);

}  // namespace gpucheck::inline core
