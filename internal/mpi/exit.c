//go:build mpi

// Recent versions of MPICH take leave of the launcher in an atexit handler, and Go ends a process without running those.
// The launcher would then take the first rank to end for a crash, kill the others, and lose their output and exit status.
// So this notes the handle under which the MPI library registers handlers, to run those alone, as dlclose would.

#define _GNU_SOURCE
#include <mpi.h>

#if defined(MPICH) && defined(__linux__)
#include <dlfcn.h>

void __cxa_finalize(void *handle);

static void *mpi_handle;

int __cxa_atexit(void (*handler)(void *), void *argument, void *handle) {
	Dl_info caller, mpi;
	if (dladdr(handle, &caller) && dladdr(dlsym(RTLD_NEXT, "PMPI_Init_thread"), &mpi) && caller.dli_fbase == mpi.dli_fbase) {
		mpi_handle = handle;
	}
	int (*next)(void (*)(void *), void *, void *) = dlsym(RTLD_NEXT, "__cxa_atexit");
	return next(handler, argument, handle);
}

void seawhip_run_mpi_exit_handlers(void) {
	if (mpi_handle) __cxa_finalize(mpi_handle);
}
#else
void seawhip_run_mpi_exit_handlers(void) {}
#endif
