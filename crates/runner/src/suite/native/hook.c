/* Linked or loaded into each measured test program. FAULTWISE_TEST names a folder for the test.

   On SIGURG, the thread that receives it appends its stack to the file `stack` there, as lines of
   `ADDRESS PROGRAM`, and stops.

   With SAVE_GCOV_COUNTS, the test's first process also writes its id to the file `pid`, and a signal
   that ends a process first makes it write its stack and its counts. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_FRAMES 64
/* The frames of write_stack, of the signal handler and of the kernel's return path come first. */
#define INTERRUPTED_FRAME 3

static char stack_path[PATH_MAX];

__attribute__((noinline)) static void write_stack(void) {
    void *frames[MAX_FRAMES];
    char own_path[PATH_MAX] = {0};
    char line[PATH_MAX + 32];
    int count = backtrace(frames, MAX_FRAMES);
    int file = open(stack_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) return;
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) < 0) count = 0;
    for (int index = INTERRUPTED_FRAME; index < count; index++) {
        Dl_info info;
        struct link_map *module;
        if (!dladdr1(frames[index], &info, (void **)&module, RTLD_DL_LINKMAP)) continue;
        /* A return address lies just after its call, which may be in the next line. */
        unsigned long address = (unsigned long)frames[index] - module->l_addr - (index > INTERRUPTED_FRAME);
        const char *program = module->l_name[0] ? module->l_name : own_path;
        int length = snprintf(line, sizeof line, "%lx %s\n", address, program);
        if (length >= (int)sizeof line || write(file, line, length) < 0) break;
    }
    close(file);
}

static void on_stack_request(int number) {
    (void)number;
    write_stack();
    /* Returning would interrupt the call that the test hangs in, and let it run on. It is about to be ended. */
    for (;;) pause();
}

static void handle_unless_handled(int number, void (*handler)(int), int flags) {
    struct sigaction old;
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(number, &action, NULL);
}

#ifdef SAVE_GCOV_COUNTS
/* gcov saves its counts only in exit(), so a copy of the process exits. The process itself then dies of
   the signal, as it would have. */
static void on_fatal_signal(int number) {
    /* fork() takes locks that the process may hold. */
    long copy = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (copy == 0) {
        /* The copy must not write the buffered output again, and must not hang. */
        for (int file = 0; file < 1024; file++) close(file);
        signal(SIGALRM, SIG_DFL);
        alarm(2);
        if (number != SIGTERM) write_stack();
        exit(0);
    }
    while (copy > 0 && waitpid(copy, NULL, 0) < 0 && errno == EINTR) {}
    raise(number);
}

static void prepare_to_save_counts(const char *folder) {
    static char stack_for_overflow[1 << 18];
    const int fatal_signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTERM, SIGTRAP};
    stack_t stack = {.ss_sp = stack_for_overflow, .ss_size = sizeof stack_for_overflow};
    char pid_path[PATH_MAX];
    void *frame;

    sigaltstack(&stack, NULL);
    for (unsigned index = 0; index < sizeof fatal_signals / sizeof *fatal_signals; index++)
        handle_unless_handled(fatal_signals[index], on_fatal_signal, SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
    /* The first call loads a library, which is not safe after a crash within malloc. */
    backtrace(&frame, 1);

    snprintf(pid_path, sizeof pid_path, "%s/pid", folder);
    int file = open(pid_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        dprintf(file, "%d\n", getpid());
        close(file);
    }
}
#endif

/* The priority makes this run before LLVM's runtime reads the environment. */
__attribute__((constructor(101))) static void install(void) {
    const char *folder = getenv("FAULTWISE_TEST");
    /* A program that a test starts with an empty environment would write its profile into the project. */
    setenv("LLVM_PROFILE_FILE", "/dev/null", 0);
    if (!folder) return;
    snprintf(stack_path, sizeof stack_path, "%s/stack", folder);
    handle_unless_handled(SIGURG, on_stack_request, 0);
#ifdef SAVE_GCOV_COUNTS
    prepare_to_save_counts(folder);
#endif
}
