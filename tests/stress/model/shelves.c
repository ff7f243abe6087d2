/* Who holds which object, and the records that outlive the objects. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "model.h"

/* Few, so that workers often meet on one object. */
static const size_t places_on[SHELVES] = {
    [DEVICES] = 2, [VIEWS] = 8, [MODULES] = 2, [EVENTS] = 3, [GRAPHS] = 2, [EXTERNALS] = 1, [POOLS] = 3};

struct record {
    struct memory memory;
    struct tally tally;
    struct record *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct item *places[SHELVES][8];
static struct record *records;

static void let_go(struct worker *worker, struct item *item)
{
    while (item && atomic_fetch_sub(&item->users, 1) == 1) {
        struct item *needed = item->needs;
        item->destroy(worker, item);
        free(item);
        item = needed;
    }
}

struct item *borrow(struct worker *worker, enum shelf shelf)
{
    REQUIRE(worker->borrowed_count < MOST_BORROWED);
    pthread_mutex_lock(&lock);
    struct item *item = places[shelf][draw(worker, places_on[shelf])];
    if (item)
        atomic_fetch_add(&item->users, 1);
    pthread_mutex_unlock(&lock);
    return worker->borrowed[worker->borrowed_count++] = item;
}

void give_back_all(struct worker *worker)
{
    while (worker->borrowed_count > 0)
        let_go(worker, worker->borrowed[--worker->borrowed_count]);
}

static void replace(struct worker *worker, struct item **place, struct item *item)
{
    pthread_mutex_lock(&lock);
    struct item *old = *place;
    *place = item;
    pthread_mutex_unlock(&lock);
    let_go(worker, old);
}

void shelve(struct worker *worker, enum shelf shelf, struct item draft)
{
    struct item *item = malloc(sizeof *item);
    REQUIRE(item);
    *item = draft;
    atomic_init(&item->users, 1);
    if (item->needs)
        atomic_fetch_add(&item->needs->users, 1);
    replace(worker, &places[shelf][draw(worker, places_on[shelf])], item);
}

void clear_a_place(struct worker *worker)
{
    size_t shelf = draw(worker, SHELVES);
    replace(worker, &places[shelf][draw(worker, places_on[shelf])], NULL);
}

void clear_shelves(struct worker *worker)
{
    size_t first = draw(worker, SHELVES);
    for (size_t shelf = first; shelf < first + SHELVES; shelf++)
        for (size_t place = 0; place < places_on[shelf % SHELVES]; place++)
            replace(worker, &places[shelf % SHELVES][place], NULL);
}

static struct record *new_record(void)
{
    struct record *record = calloc(1, sizeof *record);
    REQUIRE(record);
    pthread_mutex_lock(&lock);
    record->next = records;
    records = record;
    pthread_mutex_unlock(&lock);
    return record;
}

struct memory *new_memory(void)
{
    return &new_record()->memory;
}

struct tally *new_tally(void)
{
    return &new_record()->tally;
}

void forget_records(void)
{
    while (records) {
        struct record *record = records;
        unsigned expected = atomic_load(&record->tally.expected);
        /* A destructor runs some time after the last reference is gone. */
        for (int tries = 0; tries < 5000 && atomic_load(&record->tally.calls) < expected; tries++)
            usleep(1000);
        unsigned calls = atomic_load(&record->tally.calls);
        if (calls != expected)
            FAIL("a host function or a destructor ran %u times, not %u", calls, expected);
        records = record->next;
        free(record);
    }
}
