#include "tests/simulation/soak.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/simulation/mod_set.h"

enum { SEEDS_BETWEEN_REPORTS = 60, LOG_BYTES_SHOWN = 6000 };

/* A seed that runs no faster than real time has hung. */
enum { CPU_SECONDS_A_MINUTE_MAX = 60 };

#define HOUR_MS 3.6e6

struct job {
    pid_t process; /* 0 if there is none */
    uint64_t seed;
    FILE *log;
    struct simulation_result result; /* written by the process */
};

struct soak {
    const struct soak_options *options;
    struct job *jobs; /* shared with the processes */
    uint64_t started, passed, failed;
    struct simulation_result sum;
    double cpu_seconds;
};

static void die(const char *what) {
    perror(what);
    exit(EXIT_FAILURE);
}

static void start(struct soak *soak, struct job *job) {
    struct simulation_options options = soak->options->first;
    job->seed = options.seed += soak->started++;
    job->log = tmpfile();
    fflush(NULL);
    pid_t process = job->log ? fork() : -1;
    if (process < 0)
        die("cannot start a seed");
    if (process > 0) {
        job->process = process;
        return;
    }
    rlim_t cpu_seconds = (rlim_t)options.minutes * CPU_SECONDS_A_MINUTE_MAX;
    setrlimit(RLIMIT_CPU, &(struct rlimit){cpu_seconds, cpu_seconds + 1});
    dup2(fileno(job->log), STDERR_FILENO);
    simulation_run(&options, &job->result);
    exit(EXIT_SUCCESS);
}

static void report_failure(const struct soak_options *options, const struct job *job, int status) {
    char line[1024];
    if (fseek(job->log, -LOG_BYTES_SHOWN, SEEK_END) != 0 || !fgets(line, sizeof line, job->log))
        rewind(job->log);
    while (fgets(line, sizeof line, job->log))
        fputs(line, options->report);

    fprintf(options->report, "seed %" PRIu64 " FAILED (%s). To see it again:\n", job->seed,
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    fprintf(options->report, "  %s --seed %" PRIu64 " --minutes %u", options->program, job->seed,
            options->first.minutes);
    if (options->first.players != 0)
        fprintf(options->report, " --players %u", options->first.players);
    fputs(options->first.has_mods ? " --mods\n" : "\n", options->report);
}

static void report_progress(const struct soak *soak) {
    const struct simulation_result *sum = &soak->sum;
    fprintf(soak->options->report,
            "%" PRIu64 " seeds passed: %.1f simulated hours in %.1f s of CPU, %.0f times real "
            "time, with %.1f players on average\n",
            soak->passed, (double)sum->simulated_ms / HOUR_MS, soak->cpu_seconds,
            (double)sum->simulated_ms / 1000 / soak->cpu_seconds,
            (double)sum->player_ticks / (double)sum->ticks);
}

static void add_up(struct soak *soak, const struct simulation_result *result,
                   const struct rusage *usage) {
    soak->sum.trace += result->trace;
    soak->sum.simulated_ms += result->simulated_ms;
    soak->sum.ticks += result->ticks;
    soak->sum.player_ticks += result->player_ticks;
    for (int total = 0; total < TOTAL_COUNT; total++)
        soak->sum.totals[total] += result->totals[total];
    soak->cpu_seconds += (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
                         (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
    if (++soak->passed % SEEDS_BETWEEN_REPORTS == 0 && soak->passed < soak->options->seed_count)
        report_progress(soak);
}

static struct job *find_job(const struct soak *soak, pid_t process) {
    for (struct job *job = soak->jobs; job < soak->jobs + soak->options->jobs; job++)
        if (job->process == process)
            return job;
    return NULL;
}

static void finish_one(struct soak *soak) {
    int status;
    struct rusage usage;
    struct job *job = find_job(soak, wait4(-1, &status, 0, &usage));
    if (!job)
        die("cannot wait for a seed");
    if (status == 0) {
        add_up(soak, &job->result, &usage);
    } else {
        report_failure(soak->options, job, status);
        soak->failed++;
    }
    fclose(job->log);
    job->process = 0;
}

#define TOTAL_NAME(name, text) text,

static bool report_totals(const struct soak *soak) {
    static const char *const names[TOTAL_COUNT] = {TOTALS(TOTAL_NAME)};
    bool has_all = true;
    for (int total = 0; total < (mod_set_is_built() ? TOTAL_COUNT : TOTAL_PURCHASES); total++) {
        uint64_t times = soak->sum.totals[total];
        fprintf(soak->options->report, "%12" PRIu64 " %s%s\n", times, names[total],
                times > 0 ? "" : ": FAILED, as this was never tried; run more seeds");
        has_all &= times > 0;
    }
    return has_all;
}

bool soak_run(const struct soak_options *options) {
    size_t size = options->jobs * sizeof(struct job);
    struct soak soak = {.options = options};
    soak.jobs = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (soak.jobs == MAP_FAILED)
        die("cannot share memory");

    for (;;) {
        struct job *idle = find_job(&soak, 0);
        if (idle && (soak.failed == 0 || options->keeps_going) &&
            soak.started < options->seed_count)
            start(&soak, idle);
        else if (soak.passed + soak.failed < soak.started)
            finish_one(&soak);
        else
            break;
    }
    munmap(soak.jobs, size);

    bool has_passed = soak.failed == 0 && report_totals(&soak);
    if (soak.passed > 0)
        report_progress(&soak);
    if (soak.failed > 0)
        fprintf(options->report, "%" PRIu64 " FAILED\n", soak.failed);
    if (has_passed)
        fprintf(options->report, "trace %016" PRIx64 "\n", soak.sum.trace);
    fflush(options->report);
    return has_passed;
}
