/* Hotverbs finds libibverbs's functions with dlsym, so that is the one function to preload. */
#include "nic.h"

static void *look_up(void *library, const char *name) {
  static void *(*next)(void *, const char *);
  if (!next) next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return next(library, name);
}

void *real_symbol(const char *name) {
  return look_up(dlopen("libibverbs.so.1", RTLD_NOW), name);
}

CONTROL void *dlsym(void *library, const char *name) {
  if (!strcmp(name, "dlsym")) return dlsym;
#define REPLACE(function) if (!strcmp(name, #function)) return nic_##function;
  WRAPPED(REPLACE)
  return look_up(library, name);
}
