/* Loaded into each test. gcov saves its counts only in exit(), so when a signal is about to end the
   process, a copy of it exits. The process itself then dies of the signal, as it would have. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void save_and_die(int number) {
    /* Not fork(), which takes locks that the process may have died holding. */
    long copy = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (copy == 0) {
        /* Its buffered output must not be written twice, and it must not hang. */
        for (int file = 0; file < 1024; file++) close(file);
        signal(SIGALRM, SIG_DFL);
        alarm(2);
        exit(0);
    }
    while (copy > 0 && waitpid(copy, NULL, 0) < 0 && errno == EINTR) {}
    raise(number);
}

__attribute__((constructor)) static void install(void) {
    static char spare_stack[1 << 18]; /* for a stack overflow */
    stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    struct sigaction action = {.sa_handler = save_and_die, .sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
    const int numbers[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTERM, SIGTRAP};
    sigaltstack(&stack, NULL);
    for (unsigned index = 0; index < sizeof numbers / sizeof *numbers; index++) {
        struct sigaction old;
        if (sigaction(numbers[index], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[index], &action, NULL);
    }
}
