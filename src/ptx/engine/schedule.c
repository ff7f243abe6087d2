/*
 * Choosing which warp runs. One cluster runs to its end before the next starts, in the same memory. Only if its threads
 * wait for something are more started beside it, up to as many as a GPU would hold.
 */
#include "ptx/engine/engine.h"

#include "os/float_environment.h"
#include "ptx/engine/parts.h"
#include "ptx/machine/checks.h"
#include "ptx/machine/report.h"

enum {
    /* A loop with a barrier never rests. This has many factors, so that such a loop is stopped at the same place. */
    PASSES_A_ROUND = 5040,
    /* Clusters that keep writing may be waiting all the same, so more are started after this many rounds. */
    PATIENT_ROUNDS = 256,
    /* A loop that counts its tries never repeats a state. It is taken for stuck after this much effort. */
    FRUITLESS_EFFORT = 1 << 26,
    EFFORT_BETWEEN_WAITS = 1 << 17,
    /* A loop may have a time limit. So the clock leaps, and the loop gets this many rounds to notice. */
    CLOCK_LEAP_SHIFT = 44,
    LAST_ROUNDS = 64,
    /* A loop that writes while it polls never looks stuck, yet may need other work to run. */
    POLLING_ROUNDS_BETWEEN_WAITS = 1 << 14
};

typedef struct {
    ptx_machine *machine;
    ptx_cluster *resident, **end;
    uint64_t resident_count, most_resident, started, total;
    uint64_t turns;
    uint64_t rounds_since_start, quiet_rounds, polling_rounds;
    uint64_t quiet_since, waited_at; /* in effort */
    uint64_t waits, last_rounds;
} schedule;

static void add_clusters(schedule *schedule, uint64_t count)
{
    for (; count && schedule->started < schedule->total && schedule->resident_count < schedule->most_resident;
         count--) {
        ptx_cluster *cluster = *schedule->end = cushim_ptx_new_cluster(schedule->machine);
        schedule->end = &cluster->next;
        schedule->resident_count++;
        cushim_ptx_start_cluster(schedule->machine, cluster, schedule->started++);
        schedule->machine->changed = true;
    }
    schedule->rounds_since_start = 0;
}

/* Runs a cluster until it ends, which gives true, or until one of its warps rests or the round is up. */
static bool run_cluster(schedule *schedule, ptx_cluster *cluster)
{
    ptx_machine *machine = schedule->machine;
    uint64_t limit = machine->launch->turn_limit;
    bool has_rested = false;
    for (int pass = 0; pass < PASSES_A_ROUND && cluster->live_threads && !has_rested; pass++) {
        uint64_t turns = schedule->turns;
        for (ptx_block *block = cluster->blocks; block < cluster->blocks + machine->cluster_size; block++) {
            EACH_LANE_IN (index, block->runnable) {
                has_rested |= cushim_ptx_take_turn(&block->warps[index]);
                schedule->turns++;
            }
        }
        if (cluster->live_threads && (turns == schedule->turns || (limit && schedule->turns > limit)))
            cushim_ptx_report_deadlock(machine, cluster, false);
    }
    machine->busy |= cluster->live_threads && !has_rested;
    for (uint32_t rank = 0; machine->suspect && rank < machine->cluster_size; rank++) {
        EACH_LANE_IN (index, cluster->blocks[rank].live_warps)
            cushim_ptx_compare_state(&cluster->blocks[rank].warps[index]);
    }
    return !cluster->live_threads;
}

static void run_round(schedule *schedule)
{
    for (schedule->end = &schedule->resident; *schedule->end;) {
        ptx_cluster *cluster = *schedule->end;
        if (!run_cluster(schedule, cluster)) {
            schedule->end = &cluster->next;
        } else if (schedule->started < schedule->total) {
            cushim_ptx_start_cluster(schedule->machine, cluster, schedule->started++);
            schedule->rounds_since_start = 0;
        } else {
            *schedule->end = cluster->next;
            schedule->resident_count--;
        }
    }
}

/* After a round in which nothing changed, and nothing more could be started. */
static void wait_for_host(schedule *schedule)
{
    ptx_machine *machine = schedule->machine;
    bool is_proven = machine->suspect && !machine->varied;
    uint64_t effort = machine->effort;
    bool is_hopeless = is_proven || effort - schedule->quiet_since > FRUITLESS_EFFORT;
    if (schedule->last_rounds) {
        if (--schedule->last_rounds == 0)
            cushim_ptx_report_deadlock(machine, schedule->resident, schedule->started < schedule->total);
        return;
    }
    /* Comparing states is slow, so it is done in two rounds out of many, until they are the same. */
    machine->suspect = is_proven || ++schedule->quiet_rounds % 64 < 3;
    if (machine->busy && !is_proven)
        schedule->quiet_since = effort;
    if (!is_proven && effort - schedule->waited_at < EFFORT_BETWEEN_WAITS)
        return;
    schedule->waited_at = effort;
    schedule->waits = is_hopeless ? schedule->waits : 0;
    if (machine->host->keep_waiting(machine->host->data, schedule->waits++, machine->polled_address) || !is_hopeless)
        return;
    if (is_proven)
        cushim_ptx_report_deadlock(machine, schedule->resident, schedule->started < schedule->total);
    machine->clock += UINT64_C(1) << CLOCK_LEAP_SHIFT;
    schedule->last_rounds = LAST_ROUNDS;
}

static void run_grid(ptx_machine *machine)
{
    cushim_ptx_set_up(machine);
    const ptx_launch *launch = machine->launch;
    schedule schedule = {machine,
                         .total = (uint64_t)machine->clusters[0] * machine->clusters[1] * machine->clusters[2]};
    schedule.end = &schedule.resident;
    schedule.most_resident = launch->cooperative ? schedule.total : launch->resident_blocks / machine->cluster_size;
    schedule.most_resident += !schedule.most_resident;
    add_clusters(&schedule, 1);
    while (schedule.resident) {
        machine->may_be_waiting = machine->has_polled;
        machine->changed = machine->busy = machine->varied = machine->has_polled = false;
        machine->polled_address = 0;
        run_round(&schedule);
        /* A loop that depends on an unwritten value may never end. */
        if (has_held_report(machine) && (machine->busy || machine->has_polled))
            return;
        bool is_waiting = !machine->changed && (machine->has_polled || (machine->suspect && !machine->varied));
        machine->has_spun |= is_waiting && !machine->has_polled;
        if (is_waiting || ++schedule.rounds_since_start == PATIENT_ROUNDS)
            add_clusters(&schedule, schedule.resident_count);
        if (!machine->changed && schedule.resident) {
            wait_for_host(&schedule);
        } else {
            if (machine->has_polled && ++schedule.polling_rounds % POLLING_ROUNDS_BETWEEN_WAITS == 0)
                machine->host->keep_waiting(machine->host->data, 0, machine->polled_address);
            machine->suspect = false;
            schedule.quiet_rounds = schedule.waits = schedule.last_rounds = 0;
            schedule.quiet_since = schedule.waited_at = machine->effort;
        }
    }
}

static void run_to_end_or_fault(ptx_machine *machine)
{
    if (!setjmp(machine->end))
        run_grid(machine);
}

void cushim_ptx_run(const ptx_kernel *kernel, const ptx_launch *launch, const ptx_host *host, ptx_report *report)
{
    ptx_machine machine = {.kernel = kernel, .launch = launch, .host = host, .report = report};
    struct cushim_float_environment hosts;
    report->verdict = PTX_FINE;
    report->text[0] = '\0';
    cushim_float_environment_reset(&hosts);
    run_to_end_or_fault(&machine);
    cushim_float_environment_restore(&hosts);
    cushim_ptx_free_shadow(&machine);
    cushim_ptx_pool_free(&machine.pool);
}
