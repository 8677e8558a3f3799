# C code for this target always has the spir_func convention, but clang 22 gives its callbacks,
# and one of its calls, the default one. The optimiser deletes any call that does not match.
s/call spir_func (addrspace\(9\) void %)/call \1/
/^define .*@__kmpc_get_hardware_num_threads_in_block\(/s/spir_func //
# Keep the source's path out of the programs that are built with the device runtime.
/^(; ModuleID|source_filename)/d
