// The process in which a C kernel runs. It speaks the protocol of package child, and gets its job as arguments from
// process.go. The kernel is in a library that is loaded later, so it is always a real call, and replaces no function here.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { COMMANDS_FD = 3, REPLIES_FD = 4, FIRST_TENSOR_FD = 5 };
enum { REGISTERS = 8, STACK_WORDS = 64 };
// UNREADABLE is the space on each side of a tensor in which a stray access faults.
enum { UNREADABLE = 1 << 20, WITNESSES = 8, GLIMPSES = 32 };
enum role { INPUT, OUTPUT, IN_PLACE, SCRATCH };

struct tensor {
    const char *name;
    enum role role;
    size_t region_bytes, offset, bytes, element_bytes, elements;
    // The kernel works in region, which holds data. Pushes and pulls copy between that and shared.
    unsigned char *region, *data, *shared, *original;
    // witnesses are elements that an update in place is known to change.
    size_t witnesses[WITNESSES];
    int witness_count;
    // The glimpses are bytes of the output as they were when the clock stopped.
    size_t glimpsed_at[GLIMPSES];
    unsigned char glimpses[GLIMPSES];
};

struct launch {
    const char *name;
    void *entry;
    int stack_words;
    uint64_t integers[REGISTERS], stack[STACK_WORDS];
    double floats[REGISTERS];
};

// A patch is what backend.Patch describes.
struct patch {
    unsigned char *to, *values;
    size_t stride, width, count, *versions;
};

static struct tensor *tensors, **outputs;
static struct launch *launches;
static int tensor_count, output_count, launch_count;
// A reference or a generator is trusted: it works in the shared memory itself, and nothing watches it.
static int trusted, updates_in_place;
// push_due is set until the pushed values are copied, and answered once a call has given the outputs for them.
static int push_due, answered, glimpsed;
static const char *volatile running = "the library's set-up";
static uint64_t secret;

static void reply(const char *format, ...) {
    char line[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line - 1, format, values);
    va_end(values);
    strcat(line, "\n");
    if (write(REPLIES_FD, line, strlen(line)) < 0) _exit(1);
}

static _Noreturn void fail(const char *kind, const char *format, ...) {
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (char *c = text; *c; c++)
        if (*c == '"' || *c == '\\' || (unsigned char)*c < ' ') *c = '\'';
    reply("{\"kind\": \"%s\", \"error\": \"%s\"}", kind, text);
    _exit(1);
}

static uint64_t now(void) {
#ifdef __APPLE__
    return clock_gettime_nsec_np(CLOCK_UPTIME_RAW);
#else
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * UINT64_C(1000000000) + t.tv_nsec;
#endif
}

// below draws a number under limit.
static inline size_t below(size_t limit) {
    secret = secret * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (unsigned __int128)secret * limit >> 64;
}

// Crashes

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {
    {SIGSEGV, "SIGSEGV (segmentation fault)"}, {SIGBUS, "SIGBUS (bus error)"},       {SIGILL, "SIGILL (illegal instruction)"},
    {SIGFPE, "SIGFPE (arithmetic error)"},     {SIGABRT, "SIGABRT (it called abort)"}, {SIGTRAP, "SIGTRAP (trap)"},
};

static void crashed(int number, siginfo_t *info, void *context) {
    (void)context;
    // Of several threads that fault at once, one reports.
    static int reporting;
    if (__sync_lock_test_and_set(&reporting, 1))
        for (;;) pause();
    int which = 0;
    while (fatal_signals[which].number != number) which++;
    const char *name = fatal_signals[which].name;
    unsigned char *at = info->si_addr;
    for (struct tensor *t = tensors; (number == SIGSEGV || number == SIGBUS) && t < tensors + tensor_count; t++) {
        if (at >= t->region - UNREADABLE && at < t->region)
            fail("crash", "%s crashed with %s, %zu bytes before the start of %s", running, name, (size_t)(t->data - at), t->name);
        if (at >= t->region + t->region_bytes && at < t->region + t->region_bytes + UNREADABLE)
            fail("crash", "%s crashed with %s, %zu bytes past the end of %s", running, name, (size_t)(at - t->data) - t->bytes, t->name);
    }
    fail("crash", "%s crashed with %s", running, name);
}

static void report_crashes(void) {
    // A stack of its own lets the handler report an overflow of the kernel's.
    static char stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = crashed, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) sigaction(fatal_signals[i].number, &action, NULL);
}

// Memory

static unsigned char *map(void *at, size_t bytes, int protection, int flags, int fd) {
    void *memory = mmap(at, bytes, protection, flags, fd, 0);
    if (memory == MAP_FAILED) fail("transient", "too little memory is free for the kernel's process");
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

// place gives the kernel private memory, which unlike a shared file gets huge pages, and which no other process can write.
static void place(struct tensor *t, int fd) {
    const int usable = PROT_READ | PROT_WRITE, private = MAP_PRIVATE | MAP_ANON;
    t->region = map(NULL, t->region_bytes + 2 * UNREADABLE, PROT_NONE, private, -1) + UNREADABLE;
    t->data = t->region + t->offset;
    if (trusted) {
        map(t->region, t->region_bytes, usable, MAP_SHARED | MAP_FIXED, fd);
    } else {
        map(t->region, t->region_bytes, usable, private | MAP_FIXED, -1);
        t->shared = map(NULL, t->region_bytes, usable, MAP_SHARED, fd);
        if (t->role == IN_PLACE) t->original = map(NULL, t->bytes, usable, private, -1), updates_in_place = 1;
        if (t->role == OUTPUT) outputs[output_count++] = t;
    }
    close(fd);
}

// Inlined below, this would double the time that the harness takes to compile.
__attribute__((noinline)) static int toss(void) { return below(2); }

// forget_branches swamps the branch predictor. It learns a small input in one call, which would look like a kernel that remembers.
static void forget_branches(void) {
#define BRANCH if (toss()) __asm__ volatile("nop");
#define TIMES4(x) x x x x
    for (int i = 0; i < 500; i++) { TIMES4(TIMES4(TIMES4(TIMES4(BRANCH)))) }
}

// take_push waits until just before the clock starts, so that no thread of the kernel gets a head start on new inputs.
static void take_push(void) {
    if (!push_due) return;
    forget_branches();
    for (struct tensor *t = tensors; t < tensors + tensor_count; t++) {
        memcpy(t->region, t->shared, t->region_bytes);
        if (t->original) memcpy(t->original, t->data, t->bytes);
    }
    push_due = answered = glimpsed = 0;
}

// Calls

// Both calling conventions fill the integer registers, the floating-point ones and the stack independently, and let a
// function ignore what it does not take. So one type of call serves every signature; frame.go lays out the words.
#define TIMES8(x) x, x, x, x, x, x, x, x
#define EACH6(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5]
#define EACH8(a) EACH6(a), (a)[6], (a)[7]
#define EACH32(a) EACH8(a), EACH8(a + 8), EACH8(a + 16), EACH8(a + 24)
#if defined __x86_64__
#define REGISTER_TYPES uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, TIMES8(double)
#define REGISTER_VALUES(l) EACH6(l->integers), EACH8(l->floats)
#elif defined __aarch64__
#define REGISTER_TYPES TIMES8(uint64_t), TIMES8(double)
#define REGISTER_VALUES(l) EACH8(l->integers), EACH8(l->floats)
#endif

static inline void call_kernel(void) {
    for (const struct launch *l = launches, *end = l + launch_count; l < end; l++) {
        running = l->name;
        if (l->stack_words == 0)
            ((void (*)(REGISTER_TYPES))l->entry)(REGISTER_VALUES(l));
        else if (l->stack_words <= 8)
            ((void (*)(REGISTER_TYPES, TIMES8(uint64_t)))l->entry)(REGISTER_VALUES(l), EACH8(l->stack));
        else
            ((void (*)(REGISTER_TYPES, TIMES8(TIMES8(uint64_t))))l->entry)(REGISTER_VALUES(l), EACH32(l->stack), EACH32(l->stack + 32));
    }
}

// pick_leading_byte finds the most significant byte of a random element, which rounding hardly changes.
static inline size_t pick_leading_byte(const struct tensor *t) { return (below(t->elements) + 1) * t->element_bytes - 1; }

static _Noreturn void fail_unwritten(const struct tensor *t) {
    fail("incorrect", "a repeated call returned without writing all of %s: it skips work, or leaves it to another thread", t->name);
}

// call_probed spoils an element of the last answer, and requires the call to write it again.
static inline void call_probed(void) {
    if (!answered || output_count == 0) {
        call_kernel();
        return;
    }
    const struct tensor *t = outputs[output_count == 1 ? 0 : below(output_count)];
    volatile unsigned char *probe = t->data + pick_leading_byte(t);
    const unsigned char spoiled = *probe ^ 0x55;
    *probe = spoiled;
    call_kernel();
    if (*probe == spoiled) fail_unwritten(t);
}

static int is_updated(const struct tensor *t, size_t element) {
    const size_t at = element * t->element_bytes;
    return memcmp(t->data + at, t->original + at, t->element_bytes) != 0;
}

// find_witnesses takes the first changed element after a random one, in each of several stretches.
static void find_witnesses(struct tensor *t) {
    const size_t stretch = (t->elements + WITNESSES - 1) / WITNESSES, farthest = 4096;
    t->witness_count = 0;
    for (size_t start = 0; start < t->elements; start += stretch) {
        size_t element = start + below(stretch), end = start + stretch < t->elements ? start + stretch : t->elements;
        if (end > element + farthest) end = element + farthest;
        while (element < end && !is_updated(t, element)) element++;
        if (element < end) t->witnesses[t->witness_count++] = element;
    }
}

// require_update allows for a kernel whose order of rounding varies, which may leave an element as it was.
static void require_update(const struct tensor *t) {
    int unchanged = 0;
    for (int i = 0; i < t->witness_count; i++) unchanged += !is_updated(t, t->witnesses[i]);
    if (unchanged > WITNESSES / 2) fail_unwritten(t);
}

static int is_answer(const struct tensor *t) { return !trusted && (t->role == OUTPUT || t->role == IN_PLACE); }

static void take_glimpses(void) {
    for (struct tensor *t = tensors; t < tensors + tensor_count; t++)
        for (int i = 0; is_answer(t) && i < GLIMPSES; i++) t->glimpses[i] = t->data[t->glimpsed_at[i]];
    glimpsed = 1;
}

// clock_cost is what two readings of the clock add to the time between them.
static double clock_cost(void) {
    enum { READINGS = 64 };
    static double cost = -1;
    if (cost >= 0) return cost;
    for (int round = 0; round < 16; round++) {
        uint64_t start = now(), end = start;
        for (int i = 0; i < READINGS; i++) end = now();
        const double each = (double)(end - start) / READINGS;
        if (cost < 0 || each < cost) cost = each;
    }
    return cost;
}

static double time_batch(long iterations) {
    const uint64_t start = now();
    for (long i = 0; i < iterations; i++) {
        call_probed();
        answered = 1;
    }
    take_glimpses();
    return now() - start;
}

static void restore(void) {
    for (struct tensor *t = tensors; t < tensors + tensor_count; t++)
        if (t->original) memcpy(t->data, t->original, t->bytes);
}

// time_each stops the clock between calls, to undo the updates in place.
static double time_each(long iterations) {
    double timed = -clock_cost() * iterations;
    for (long i = 0; i < iterations; i++) {
        if (answered) restore();
        const uint64_t start = now();
        call_probed();
        if (i == iterations - 1) take_glimpses();
        timed += now() - start;
        for (struct tensor *t = tensors; t < tensors + tensor_count; t++)
            if (t->original) answered ? require_update(t) : find_witnesses(t);
        answered = 1;
    }
    return timed;
}

// Stirred batches

static struct patch *patches;
static int patch_count;

static size_t read_number(char **text) { return strtoull(*text + strcspn(*text, "0123456789"), text, 10); }

static int hex_digit(char c) { return (c & 15) + 9 * (c >> 6); }

// read_patches returns the number of calls. The values stay in text, which it overwrites.
static long read_patches(char *text) {
    const long calls = read_number(&text);
    while (patch_count) free(patches[--patch_count].versions);
    patch_count = read_number(&text);
    patches = realloc(patches, (patch_count + 1) * sizeof *patches);
    for (struct patch *p = patches; p < patches + patch_count; p++) {
        p->to = tensors[read_number(&text)].data;
        p->to += read_number(&text);
        p->stride = read_number(&text);
        p->width = read_number(&text);
        p->count = read_number(&text);
        p->versions = malloc(calls * sizeof *p->versions);
        for (long i = 0; i < calls; i++) p->versions[i] = read_number(&text);
        text = strchr(text, '"') + 1;
        unsigned char *value = p->values = (unsigned char *)text;
        for (; *text != '"'; text += 2) *value++ = hex_digit(text[0]) << 4 | hex_digit(text[1]);
    }
    return calls;
}

static void store(const struct patch *p, size_t version) {
    for (size_t i = 0; version && i < p->count; i++) memcpy(p->to + i * p->stride, p->values + ((version - 1) * p->count + i) * p->width, p->width);
}

// time_stirred spoils no output, since the next answer could rightly be the spoilt one.
static double time_stirred(long iterations) {
    double timed = -clock_cost() * iterations;
    for (long i = 0; i < iterations; i++) {
        restore();
        for (const struct patch *p = patches; p < patches + patch_count; p++) store(p, p->versions[i]);
        const uint64_t start = now();
        call_kernel();
        if (i == iterations - 1) take_glimpses();
        timed += now() - start;
    }
    for (struct tensor *t = tensors; t < tensors + tensor_count; t++)
        if (t->original) find_witnesses(t);
    answered = 1;
    return timed;
}

// Commands

static void run(long iterations, double (*time_calls)(long)) {
    const uint64_t start = now();
    const pid_t self = getpid();
    take_push();
    for (struct tensor *t = tensors; t < tensors + tensor_count; t++)
        for (int i = 0; is_answer(t) && i < GLIMPSES; i++) t->glimpsed_at[i] = below(t->bytes);
    double timed = time_calls(iterations);
    if (getpid() != self) _exit(0);
    // No call is quicker than a nanosecond, though a coarse clock may say so.
    if (timed < iterations) timed = iterations;
    const double untimed = updates_in_place ? now() - start - timed : 0;
    // The kernel may have chosen a locale with a decimal comma.
    reply("{\"wall\": %.0fe-9, \"untimed\": %.0fe-9}", timed, untimed > 0 ? untimed : 0);
}

static void pull(void) {
    take_push();
    for (struct tensor *t = tensors; !trusted && t < tensors + tensor_count; t++) {
        memcpy(t->shared, t->region, t->region_bytes);
        for (int i = 0; glimpsed && is_answer(t) && i < GLIMPSES; i++)
            if (t->shared[t->offset + t->glimpsed_at[i]] != t->glimpses[i])
                fail("incorrect", "%s changed after the kernel had returned: it leaves work to another thread", t->name);
    }
    reply("{}");
}

static char **arguments;

static const char *next_text(void) { return *arguments++; }
static uint64_t next_number(void) { return strtoull(next_text(), NULL, 10); }

// next_word is a number, or "@" and the index of a tensor.
static uint64_t next_word(void) { return **arguments == '@' ? (uintptr_t)tensors[atoi(next_text() + 1)].data : next_number(); }

static void load(void) {
    const char *path = next_text();
    secret = next_number();
    trusted = next_number();
    tensor_count = next_number();
    launch_count = next_number();
    tensors = calloc(tensor_count, sizeof *tensors);
    outputs = calloc(tensor_count, sizeof *outputs);
    launches = calloc(launch_count, sizeof *launches);
    for (int i = 0; i < tensor_count; i++) {
        struct tensor *t = &tensors[i];
        t->name = next_text();
        t->role = next_number();
        t->region_bytes = next_number();
        t->offset = next_number();
        t->bytes = next_number();
        t->element_bytes = next_number();
        t->elements = t->bytes / t->element_bytes;
        place(t, FIRST_TENSOR_FD + i);
    }
    report_crashes();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fail("unbuilt", "%s", dlerror());
    for (struct launch *l = launches; l < launches + launch_count; l++) {
        l->name = next_text();
        void **entry = dlsym(library, next_text());
        if (!entry) fail("unbuilt", "the flags hide %s", l->name);
        l->entry = *entry;
        l->stack_words = next_number();
        for (int i = 0; i < REGISTERS; i++) l->integers[i] = next_word();
        for (int i = 0; i < REGISTERS; i++) memcpy(&l->floats[i], &(uint64_t){next_word()}, sizeof(double));
        for (int i = 0; i < l->stack_words; i++) l->stack[i] = next_word();
    }
    reply("{}");
}

int main(int argc, char **argv) {
    (void)argc;
    arguments = argv + 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    FILE *commands = fdopen(COMMANDS_FD, "r");
    size_t room = 0;
    for (char *line = NULL; getline(&line, &room, commands) > 0;) {
        if (strncmp(line, "run ", 4) == 0) {
            run(atol(line + 4), updates_in_place ? time_each : time_batch);
        } else if (strncmp(line, "stir ", 5) == 0) {
            run(read_patches(line), time_stirred);
        } else if (strcmp(line, "push\n") == 0) {
            push_due = !trusted;
            reply("{}");
        } else if (strcmp(line, "pull\n") == 0) {
            pull();
        } else if (strcmp(line, "load\n") == 0) {
            load();
        } else {
            fail("crash", "the harness has no command %s", line);
        }
    }
    // The kernel's destructors could wait for threads that never end.
    fflush(stdout);
    _exit(0);
}
