#include "plugins/gpu/library.h"

#include <dlfcn.h>
#include <string.h>

bool omr_library_import(const char *soname, const char *product, const struct omr_import *imports,
			size_t count, struct omr_error *err)
{
	void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return omr_fail(err, OMR_UNSUPPORTED,
				"%s; install %s, or add its folder to LD_LIBRARY_PATH", dlerror(),
				product);
	for (size_t i = 0; i < count; i++) {
		void *function = dlsym(library, imports[i].name);

		if (!function)
			return omr_fail(err, OMR_UNSUPPORTED, "%s lacks %s; install %s", soname,
					imports[i].name, product);
		memcpy(imports[i].pointer, &function, sizeof(function));
	}
	return true;
}
