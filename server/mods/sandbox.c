/* Instructions are counted, which stops a loop in Lua at the same place every time. That cannot see
 * a loop in C, such as a pattern match, so a timer on the thread's CPU time stands behind it. */
#include "server/mods/sandbox.h"

#include <lualib.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "server/util/monotonic.h"

enum { CALL_INSTRUCTIONS = 100000, HOOK_INSTRUCTIONS = 1000, MEMORY_MEGABYTES = 8 };

/* The timer runs on between calls, as to set it for each would cost more than most calls do. So the
 * first alarm in a call means nothing, and the second may mean that the machine stood still. At the
 * third the call is late. If Lua has taken no step since the one before, it never will. */
enum { ALARM_PERIOD_MS = 3, CALL_ALARMS = 3, IDLE_ALARMS = 25 };

enum { TRACEBACK_LEVELS = 12 };

enum breach { NO_BREACH, TOO_MANY_INSTRUCTIONS, TOO_MUCH_TIME, TOO_MUCH_MEMORY };

/* Every allocation is listed, so that a state can be freed without running any of Lua. */
struct block {
    alignas(max_align_t) LIST_ENTRY(block) place;
};

struct sandbox {
    lua_State *lua;
    void *owner;
    LIST_HEAD(, block) blocks;
    size_t used_bytes;
    size_t refused_bytes; /* of an allocation that has not since succeeded */

    int instructions_left;
    volatile sig_atomic_t alarms_left, has_moved, locks;
    sigjmp_buf escape;
    enum breach breach;
};

static _Thread_local struct {
    timer_t timer;
    bool exists;
    volatile sig_atomic_t idle_alarms_left; /* at 0 it is stopped */
    struct sandbox *volatile running;
} alarm_clock;

static struct sandbox *sandbox_of(lua_State *lua) {
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

void *sandbox_owner(lua_State *lua) {
    return sandbox_of(lua)->owner;
}

void sandbox_lock(lua_State *lua) {
    sandbox_of(lua)->locks++;
}

void sandbox_unlock(lua_State *lua) {
    sandbox_of(lua)->locks--;
}

bool sandbox_is_late(lua_State *lua) {
    return sandbox_of(lua)->alarms_left <= 0;
}

/* ---- The limits */

static _Noreturn void escape(struct sandbox *sandbox, enum breach breach) {
    sandbox->locks++;
    sandbox->breach = breach;
    siglongjmp(sandbox->escape, 1);
}

static void on_hook(lua_State *lua, lua_Debug *activation) {
    (void)activation;
    struct sandbox *sandbox = sandbox_of(lua);
    sandbox->instructions_left -= lua_gethookcount(lua);
    sandbox->has_moved = true;
    if (sandbox->alarms_left <= 0)
        escape(sandbox, TOO_MUCH_TIME);
    if (sandbox->refused_bytes > 0)
        escape(sandbox, TOO_MUCH_MEMORY);
    if (sandbox->instructions_left <= 0)
        escape(sandbox, TOO_MANY_INSTRUCTIONS);
    if (lua_gethookcount(lua) != HOOK_INSTRUCTIONS)
        lua_sethook(lua, on_hook, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

/* Lua allows this at any moment, even in a signal handler. */
static void hook_next_step(const struct sandbox *sandbox) {
    lua_sethook(sandbox->lua, on_hook, LUA_MASKCOUNT | LUA_MASKCALL | LUA_MASKRET, 1);
}

static void set_period(int period_ms) {
    struct timespec period = {0, period_ms * (long)NS_PER_MS};
    timer_settime(alarm_clock.timer, 0, &(struct itimerspec){period, period}, NULL);
}

static void on_alarm(int number) {
    (void)number;
    struct sandbox *sandbox = alarm_clock.running;
    if (!sandbox && alarm_clock.idle_alarms_left > 0 && --alarm_clock.idle_alarms_left == 0)
        set_period(0);
    if (!sandbox || --sandbox->alarms_left > 1)
        return;
    if (sandbox->alarms_left <= 0 && !sandbox->has_moved && sandbox->locks == 0)
        escape(sandbox, TOO_MUCH_TIME);
    sandbox->has_moved = false;
    hook_next_step(sandbox);
}

static pthread_key_t thread_end;

static void delete_timer(void *timer) {
    timer_delete(*(timer_t *)timer);
}

/* The handler may never return, so it leaves the signal mask alone. */
static void catch_alarms(void) {
    sigaction(SIGVTALRM,
              &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
    pthread_key_create(&thread_end, delete_timer);
}

static bool start_alarms(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!alarm_clock.exists) {
        struct sigevent alarm = {
            .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM, ._sigev_un._tid = gettid()};
        if (timer_create(CLOCK_THREAD_CPUTIME_ID, &alarm, &alarm_clock.timer) != 0)
            return false;
        alarm_clock.exists = true;
        pthread_once(&once, catch_alarms);
        pthread_setspecific(thread_end, &alarm_clock.timer);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, SIGVTALRM);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    }
    if (alarm_clock.idle_alarms_left == 0)
        set_period(ALARM_PERIOD_MS);
    alarm_clock.idle_alarms_left = IDLE_ALARMS;
    return true;
}

static void *resize(struct sandbox *sandbox, void *memory, size_t size) {
    struct block *block = memory ? (struct block *)memory - 1 : NULL, *resized = NULL;
    sandbox->locks++;
    sandbox->has_moved = true;
    if (block)
        LIST_REMOVE(block, place);
    if (size > 0)
        resized = realloc(block, sizeof *block + size);
    else
        free(block);
    struct block *kept = resized || size == 0 ? resized : block;
    if (kept)
        LIST_INSERT_HEAD(&sandbox->blocks, kept, place);
    sandbox->locks--;
    return resized ? resized + 1 : NULL;
}

/* After a refusal Lua collects its garbage and asks again. If that fails too, or it does not ask,
 * the hook ends the call. A late call gets nothing, so that the jump finds its stack at rest. */
static void *allocate(void *context, void *memory, size_t old_size, size_t size) {
    struct sandbox *sandbox = context;
    size_t other_bytes = sandbox->used_bytes - (memory ? old_size : 0);
    bool is_refused =
        size > (memory ? old_size : 0) &&
        (size > ((size_t)MEMORY_MEGABYTES << 20) - other_bytes || sandbox->alarms_left <= 0);
    void *resized = is_refused ? NULL : resize(sandbox, memory, size);
    if (resized || size == 0) {
        sandbox->used_bytes = other_bytes + size;
        if (size == sandbox->refused_bytes)
            sandbox->refused_bytes = 0;
    } else if (sandbox->lua) {
        sandbox->refused_bytes = size;
        hook_next_step(sandbox);
    }
    return resized;
}

/* ---- Running */

/* It allocates nothing in the state, which may have been stopped anywhere. */
static void describe_fault(lua_State *lua, const char *message, struct fault *fault) {
    char place[LUA_IDSIZE + sizeof ":2147483647: "] = "";
    size_t used = 0;
    lua_Debug frame;
    for (int level = 0; level < TRACEBACK_LEVELS && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sln", &frame);
        bool is_lua = frame.currentline > 0;
        char here[sizeof place] = "[C]: ";
        if (is_lua)
            (void)snprintf(here, sizeof here, "%s:%d: ", frame.short_src, frame.currentline);
        if (is_lua && place[0] == '\0' && !strstr(message, frame.short_src))
            memcpy(place, here, sizeof place);
        if ((is_lua || frame.name) && used < sizeof fault->traceback)
            used += (size_t)snprintf(fault->traceback + used, sizeof fault->traceback - used,
                                     "%sin %.64s\n", here,
                                     frame.name           ? frame.name
                                     : *frame.what == 'm' ? "the file"
                                                          : "a function");
    }
    (void)snprintf(fault->message, sizeof fault->message, "%s%s", place, message);
}

static void describe_breach(lua_State *lua, enum breach breach, struct fault *fault) {
    static const char *const messages[] = {
        [TOO_MANY_INSTRUCTIONS] = "ran too many instructions; look for an endless loop",
        [TOO_MUCH_TIME] = "ran too long; look for a slow pattern, or a huge string or range",
        [TOO_MUCH_MEMORY] = "needs more memory than the 8 MB that a mod has",
    };
    fault->is_over_limit = true;
    describe_fault(lua, messages[breach], fault);
}

/* It is resumed, not called, as an error then leaves the stack as it was. */
static enum breach resume(struct sandbox *sandbox, int *status) {
    if (sigsetjmp(sandbox->escape, 0) != 0)
        return sandbox->breach;
    sandbox->locks = 0;
    *status = lua_resume(sandbox->lua, NULL, 0, &(int){0});
    sandbox->locks++;
    return sandbox->refused_bytes == 0 ? NO_BREACH
           : sandbox->alarms_left <= 0 ? TOO_MUCH_TIME
                                       : TOO_MUCH_MEMORY;
}

bool sandbox_run(struct sandbox *sandbox, lua_CFunction body, int allowances, struct fault *fault) {
    lua_State *lua = sandbox->lua;
    fault->is_over_limit = false;
    fault->traceback[0] = '\0';
    sandbox->alarms_left = allowances * CALL_ALARMS;
    sandbox->locks = 1;
    sandbox->instructions_left = allowances * CALL_INSTRUCTIONS;
    lua_sethook(lua, on_hook, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
    lua_pushcfunction(lua, body);

    int status = LUA_OK;
    alarm_clock.running = sandbox;
    bool is_timed = start_alarms();
    enum breach breach = is_timed ? resume(sandbox, &status) : NO_BREACH;
    alarm_clock.running = NULL;

    if (!is_timed)
        return fault_set(fault, "cannot be timed; raise the limit on pending signals");
    if (breach != NO_BREACH)
        describe_breach(lua, breach, fault);
    else if (status != LUA_OK)
        describe_fault(lua,
                       lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1)
                                                        : "raised an error that is no string",
                       fault);
    return breach == NO_BREACH && status == LUA_OK;
}

/* ---- The state */

/* No hook runs in a finalizer. */
static int set_metatable(lua_State *lua) {
    if (lua_istable(lua, 2)) {
        lua_pushliteral(lua, "__gc");
        luaL_argcheck(lua, lua_rawget(lua, 2) == LUA_TNIL, 2, "a mod cannot have __gc");
        lua_pop(lua, 1);
    }
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void sandbox_open_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8},
                                         {LUA_GNAME, luaopen_base}};
    static const char *const removed[] = {"collectgarbage", "dofile", "load", "loadfile", "warn"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    for (size_t i = 0; i < sizeof removed / sizeof *removed; i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, removed[i]);
    }
    lua_getglobal(lua, "setmetatable");
    lua_pushcclosure(lua, set_metatable, 1);
    lua_setglobal(lua, "setmetatable");
    lua_settop(lua, 0);
}

struct sandbox *sandbox_create(void *owner) {
    struct sandbox *sandbox = calloc(1, sizeof *sandbox);
    if (!sandbox)
        return NULL;
    sandbox->alarms_left = CALL_ALARMS;
    sandbox->owner = owner;
    sandbox->lua = lua_newstate(allocate, sandbox);
    if (sandbox->lua)
        return sandbox;
    free(sandbox);
    return NULL;
}

void sandbox_destroy(struct sandbox *sandbox) {
    if (!sandbox)
        return;
    for (struct block *block = LIST_FIRST(&sandbox->blocks), *next; block; block = next) {
        next = LIST_NEXT(block, place);
        free(block);
    }
    free(sandbox);
}
