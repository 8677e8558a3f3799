"""The backend as an admin meets it: which devices are offered."""


def serve(user, *options, env):
    return user.omp_remoted("serve", "--listen", "127.0.0.1:0", *options, env=env)


def test_a_cpu_must_be_asked_for(user, pocl):
    serve(user, env=pocl).failed("for a CPU, add --backend spirv")


def test_more_devices_than_there_are(user, pocl):
    result = serve(user, "--backend", "spirv:2", env=pocl)
    result.failed("2 devices were asked for, but OpenCL shows 1")


def test_a_node_without_a_driver(user):
    (user.home / "vendors").mkdir()
    result = serve(user, "--backend", "spirv", env={"OCL_ICD_VENDORS": user.home / "vendors"})
    result.failed("no OpenCL device takes SPIR-V", "OCL_ICD_VENDORS")
