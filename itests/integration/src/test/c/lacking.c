/* Preloaded, it makes folders named "share" lack what LACKS lists: locks, modes, times, names with a colon, letter case, syncs and removal of folders. With "quietly", changes seem to work. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int lacks(const char *what, int descriptor) {
  char link[32], path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return strstr(getenv("LACKS"), what) && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/share/");
}

static int refuse(void) {
  errno = EPERM;
  return strstr(getenv("LACKS"), "quietly") ? 0 : -1;
}

int fchmod(int descriptor, mode_t mode) {
  return lacks("modes", descriptor) ? refuse() : REAL(fchmod)(descriptor, mode);
}

int futimes(int descriptor, const struct timeval times[2]) {
  return lacks("times", descriptor) ? refuse() : REAL(futimes)(descriptor, times);
}

int futimesat(int descriptor, const char *name, const struct timeval times[2]) {
  return lacks("times", descriptor) ? refuse() : REAL(futimesat)(descriptor, name, times);
}

int futimens(int descriptor, const struct timespec times[2]) {
  return lacks("times", descriptor) ? refuse() : REAL(futimens)(descriptor, times);
}

int fcntl(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  if (command == F_SETLK && lacks("locks", descriptor)) {
    errno = ENOLCK;
    return -1;
  }
  return REAL(fcntl)(descriptor, command, argument);
}

int fcntl64(int descriptor, int command, ...) __attribute__((alias("fcntl")));

static int lacks_name(const char *path) {
  errno = EINVAL;
  return strstr(getenv("LACKS"), "names") && strchr(path, ':');
}

/* Returns the entry that a name means: without letter case, one that may be spelled differently. */
static const char *meant(int folder, const char *name) {
  static __thread char found[256];
  DIR *entries = lacks("case", folder) ? fdopendir(REAL(openat64)(folder, ".", O_RDONLY)) : NULL;
  if (entries) {
    for (struct dirent *entry; (entry = readdir(entries));) {
      if (!strcasecmp(entry->d_name, name)) {
        name = strcpy(found, entry->d_name);
        break;
      }
    }
    closedir(entries);
  }
  return name;
}

int openat64(int folder, const char *name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return REAL(openat64)(folder, meant(folder, name), flags, mode);
}

int fstatat64(int folder, const char *name, struct stat64 *status, int flags) {
  return REAL(fstatat64)(folder, meant(folder, name), status, flags);
}

int statx(int folder, const char *name, int flags, unsigned mask, struct statx *status) {
  return REAL(statx)(folder, meant(folder, name), flags, mask, status);
}

int renameat(int from, const char *name, int to, const char *new_name) {
  return lacks_name(new_name) ? -1 : REAL(renameat)(from, name, to, meant(to, new_name));
}

int rename(const char *name, const char *new_name) {
  return lacks_name(new_name) ? -1 : REAL(rename)(name, new_name);
}

int rmdir(const char *path) {
  errno = ENOTEMPTY;
  return strstr(getenv("LACKS"), "removal") && strstr(path, "/share/") ? -1 : REAL(rmdir)(path);
}

int fsync(int descriptor) {
  struct stat status;
  if (lacks("syncs", descriptor) && !fstat(descriptor, &status) && S_ISDIR(status.st_mode)) {
    errno = EINVAL;
    return -1;
  }
  return REAL(fsync)(descriptor);
}
