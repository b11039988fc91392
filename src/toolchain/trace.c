// Preloaded into the assembler, this prints each file that it opens for reading. trace.rs reads the records.
//
// It is linked without a C library, so that it loads into a clang that was built against any version of one.

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RECORD "\037wavebench "

// What a program opens before the kernel is its own business, such as its settings.
static int has_started;

static void print_record(const char *name, const char *path) {
    char encoded[2 * PATH_MAX + 1] = "";
    for (size_t at = 0; name[at] != '\0' && at < PATH_MAX; at++) {
        snprintf(encoded + 2 * at, 3, "%02x", (unsigned char)name[at]);
    }

    // Older C libraries have no symbol for stat.
    struct stat file;
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &file, 0) != 0) {
        dprintf(STDERR_FILENO, RECORD "open %s\n", encoded);
        return;
    }
    dprintf(STDERR_FILENO, RECORD "open %s %llu %lld %lld %ld %lld %ld\n", encoded,
            (unsigned long long)file.st_ino, (long long)file.st_size,
            (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
            (long long)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

static int open_and_record(const char *name, int flags) {
    const char *path = name;
    char below_root[PATH_MAX];
    const char *root = getenv("WAVEBENCH_TRACE_ROOT");
    if (root != NULL && name[0] == '/') {
        if (snprintf(below_root, PATH_MAX, "%s%s", root, name) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        path = below_root;
    }
    print_record(name, path);
    return openat(AT_FDCWD, path, flags);
}

// LLVM's C interface takes no folders for includes, so they are searched here in the way that clang does.
static int open_include(const char *name, int flags) {
    int file = open_and_record(name, flags);
    const char *folder = getenv("WAVEBENCH_TRACE_FOLDERS");
    while (file < 0 && folder != NULL) {
        const char *end = strchr(folder, '\037');
        if (end == NULL) {
            break;
        }
        char joined[PATH_MAX];
        if (snprintf(joined, PATH_MAX, "%.*s/%s", (int)(end - folder), folder, name) < PATH_MAX) {
            file = open_and_record(joined, flags);
        }
        folder = end + 1;
    }
    return file;
}

static int open_for_reading(const char *name, int flags) {
    const char *kernel = getenv("WAVEBENCH_TRACE_KERNEL");
    if (kernel != NULL && strcmp(name, kernel) == 0) {
        has_started = 1;
        dprintf(STDERR_FILENO, RECORD "start\n");
        return openat(AT_FDCWD, name, flags);
    }
    if (!has_started) {
        return openat(AT_FDCWD, name, flags);
    }
    return open_include(name, flags);
}

int open(const char *name, int flags, ...) {
    int creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    if (!creates && (flags & O_ACCMODE) == O_RDONLY) {
        return open_for_reading(name, flags);
    }

    mode_t mode = 0;
    if (creates) {
        va_list rest;
        va_start(rest, flags);
        mode = va_arg(rest, mode_t);
        va_end(rest);
    }
    return openat(AT_FDCWD, name, flags, mode);
}

int open64(const char *name, int flags, ...) __attribute__((alias("open")));
