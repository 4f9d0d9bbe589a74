/* A page costs a run every step from the first call into it to the run's end. The functions are cut
   into halves of whole pages, and so is each half, down to single pages.

   A half is judged as if its pages were filled at random: where a run has called the share q of its
   functions, it has touched 1 - (1 - q)^n of its pages. Unlike the traces' exact cost, that does
   not reward a chance disambiguator, which other runs would not repeat. From two first guesses,
   functions move to the half where they add least, and the better result stays. */
#include "report/llvm/partition.h"

#include "base/set.h"
#include "base/sort.h"

#include <math.h>

enum {
    PHASES = 16,      /* of a trace, each as long as the others */
    SQUARINGS = 4,    /* n is 16, not 32, since the cuts to come make pages better than random */
    POWER_ROUNDS = 3, /* to find the direction in which functions differ most */
    MOVE_ROUNDS = 4
};

/* A function's first call in a trace. */
typedef struct call {
    uint32_t trace, phase;
    float steps_left;
} call;

typedef struct point {
    call *calls;
    uint32_t call_count;
    uint32_t function;
    double earliest; /* step, in any trace */
    double heat;     /* the sum of the steps that are left */
    double place;    /* a higher one goes first */
} point;

/* What a cut means for one trace. */
typedef struct run {
    double phase_length;
    double direction;
    bool has_calls;
    uint32_t calls[2][PHASES]; /* by half */
    double pull[PHASES];       /* what a call then saves in the first half, against the second */
} run;

typedef struct space {
    const hdx_env *env;
    hdx_set functions; /* GUIDs */
    call *calls;
    run *runs;
    size_t run_count;
    point *points, *spare, *best;
    uint32_t *ids;
} space;

typedef struct range {
    point *points;
    size_t count;
} range;

/* `numbers` gets the function of each step. */
static hdx_status number_functions(space *self, const hdx_pgo_trace *traces, hdx_u32_vec *numbers,
                                   hdx_error *err)
{
    for (size_t t = 0; t < self->run_count; t++) {
        HDX_TRY(hdx_vec_reserve(self->env, numbers, numbers->count + traces[t].length, err));
        if (traces[t].length)
            HDX_TRY(hdx_set_add_all(self->env, &self->functions, traces[t].functions,
                                    sizeof(uint64_t), traces[t].length,
                                    numbers->items + numbers->count, err));
        numbers->count += traces[t].length;
    }
    return HDX_OK;
}

static void add_call(point *it, uint32_t trace, size_t step, size_t length)
{
    if (it->call_count && it->calls[it->call_count - 1].trace == trace)
        return;
    it->calls[it->call_count++] =
        (call){trace, (uint32_t)((uint64_t)step * PHASES / length), (float)(length - step)};
    it->earliest = HDX_MIN(it->earliest, (double)step);
    it->heat += (double)(length - step);
}

static void add_calls(space *self, const hdx_pgo_trace *traces, const hdx_u32_vec *numbers)
{
    for (size_t i = 0; i < numbers->count; i++)
        self->points[numbers->items[i]].call_count++;
    call *next = self->calls;
    for (uint32_t i = 0; i < hdx_set_count(&self->functions); i++) {
        const uint32_t room = self->points[i].call_count;
        self->points[i] = (point){next, .function = i, .earliest = INFINITY};
        next += room;
    }
    for (size_t t = 0, at = 0; t < self->run_count; t++) {
        self->runs[t].phase_length = (double)traces[t].length / (double)PHASES;
        for (size_t step = 0; step < traces[t].length; step++)
            add_call(&self->points[numbers->items[at++]], (uint32_t)t, step, traces[t].length);
    }
}

static hdx_status open_space(space *self, const hdx_pgo_trace *traces, hdx_error *err)
{
    hdx_u32_vec numbers = {0};
    hdx_status status = number_functions(self, traces, &numbers, err);
    const size_t count = hdx_set_count(&self->functions);
    if (status == HDX_OK) {
        self->calls = hdx_new_array(self->env, call, numbers.count);
        self->runs = hdx_new_array(self->env, run, self->run_count);
        self->points = hdx_new_array(self->env, point, 3 * count);
        self->ids = hdx_new_array(self->env, uint32_t, count);
        status =
            self->calls && self->runs && self->points && self->ids ? HDX_OK : hdx_fail_memory(err);
    }
    if (status == HDX_OK) {
        self->spare = self->points + count;
        self->best = self->spare + count;
        add_calls(self, traces, &numbers);
    }
    hdx_vec_free(self->env, &numbers);
    return status;
}

/* A step of power iteration on the steps that are left: the direction becomes the sum of the
   points, each weighted by its place less the mean place, and they get their places along it. */
static void project(space *self, range part)
{
    double mean = 0, spread = 0;
    for (size_t i = 0; i < part.count; i++)
        mean += part.points[i].place / (double)part.count;
    for (size_t i = 0; i < part.count; i++)
        spread += fabs(part.points[i].place - mean);
    for (size_t t = 0; t < self->run_count; t++)
        self->runs[t].direction = 0;
    for (const point *it = part.points; spread > 0 && it < part.points + part.count; it++) {
        const double weight = (it->place - mean) / spread;
        for (const call *c = it->calls; c < it->calls + it->call_count; c++)
            self->runs[c->trace].direction += weight * c->steps_left;
    }
    for (point *it = part.points; it < part.points + part.count; it++) {
        double place = 0;
        for (const call *c = it->calls; c < it->calls + it->call_count; c++)
            place += self->runs[c->trace].direction * c->steps_left;
        it->place = place;
    }
}

static int compare_places(const void *context, uint32_t a, uint32_t b)
{
    const point *x = (const point *)context + a, *y = (const point *)context + b;
    return x->place != y->place ? HDX_ORDER(y->place, x->place)
                                : HDX_ORDER(x->function, y->function);
}

static uint64_t key_of_place(const void *context, uint32_t id)
{
    const double place = ((const point *)context)[id].place + 0.0; /* which is never -0 */
    uint64_t bits;
    memcpy(&bits, &place, sizeof bits);
    return bits >> 63 ? bits : bits ^ INT64_MAX;
}

static hdx_status sort_points(space *self, range part, hdx_error *err)
{
    HDX_TRY(hdx_sort_ids(self->env, (hdx_sort_rules){part.points, key_of_place, compare_places},
                         self->ids, (uint32_t)part.count, err));
    for (size_t i = 0; i < part.count; i++)
        self->spare[i] = part.points[self->ids[i]];
    memcpy(part.points, self->spare, part.count * sizeof(point));
    return HDX_OK;
}

/* Has the hotter points lie at the high end. */
static void orient(range part)
{
    double mean = 0, covariance = 0;
    for (size_t i = 0; i < part.count; i++)
        mean += part.points[i].heat / (double)part.count;
    for (size_t i = 0; i < part.count; i++)
        covariance += (part.points[i].heat - mean) * part.points[i].place;
    for (size_t i = 0; covariance < 0 && i < part.count; i++)
        part.points[i].place = -part.points[i].place;
}

static void place_by_difference(space *self, range part)
{
    size_t hottest = 0;
    for (size_t i = 0; i < part.count; i++)
        hottest = part.points[i].heat > part.points[hottest].heat ? i : hottest;
    for (size_t i = 0; i < part.count; i++)
        part.points[i].place = i == hottest;
    for (int round = 0; round < POWER_ROUNDS; round++)
        project(self, part);
    orient(part);
}

/* The share of a half's pages that none of its calls so far has touched. */
static double untouched(double share)
{
    double result = 1 - share;
    for (int i = 0; i < SQUARINGS; i++)
        result *= result;
    return result;
}

/* Turns a run's calls into its pulls, and gives its cost. */
static double weigh_run(run *it, const double sizes[2])
{
    double called[2] = {0}, cost = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        double slopes[2];
        for (int half = 0; half < 2; half++)
            called[half] += it->calls[half][phase];
        /* With one more function that is like the mean, no share is 0 or 1. */
        const double mean = (called[0] + called[1] + 0.5) / (sizes[0] + sizes[1] + 1);
        for (int half = 0; half < 2; half++) {
            const double share = (called[half] + mean) / (sizes[half] + 1);
            slopes[half] = untouched(share) / (1 - share);
            cost += sizes[half] * (1 - untouched(called[half] / sizes[half]));
        }
        it->pull[phase] = it->phase_length * (slopes[1] - slopes[0]);
    }
    for (int phase = PHASES - 1; phase > 0; phase--)
        it->pull[phase - 1] += it->pull[phase];
    memset(it->calls, 0, sizeof it->calls);
    it->has_calls = false;
    return it->phase_length * cost;
}

static double weigh_cut(space *self, range part, size_t cut)
{
    for (size_t i = 0; i < part.count; i++) {
        const point *it = &part.points[i];
        for (const call *c = it->calls; c < it->calls + it->call_count; c++) {
            self->runs[c->trace].calls[i >= cut][c->phase]++;
            self->runs[c->trace].has_calls = true;
        }
    }
    const double sizes[] = {(double)cut, (double)(part.count - cut)};
    double cost = 0;
    for (size_t t = 0; t < self->run_count; t++)
        cost += self->runs[t].has_calls ? weigh_run(&self->runs[t], sizes) : 0;
    return cost;
}

/* Begins with the points' places. */
static hdx_status improve(space *self, range part, size_t cut, double *cost, hdx_error *err)
{
    for (int round = 0;; round++) {
        HDX_TRY(sort_points(self, part, err));
        const double last_cost = *cost;
        *cost = weigh_cut(self, part, cut);
        if (round == MOVE_ROUNDS || (round && *cost == last_cost))
            return hdx_check_cancelled(self->env, err);
        for (point *it = part.points; it < part.points + part.count; it++) {
            double place = 0;
            for (const call *c = it->calls; c < it->calls + it->call_count; c++)
                place += self->runs[c->trace].pull[c->phase];
            it->place = place;
        }
    }
}

static hdx_status bisect(space *self, range part, size_t cut, hdx_error *err)
{
    double by_time = 0, by_difference = 0;
    for (size_t i = 0; i < part.count; i++)
        part.points[i].place = -part.points[i].earliest;
    HDX_TRY(improve(self, part, cut, &by_time, err));
    memcpy(self->best, part.points, part.count * sizeof(point));
    place_by_difference(self, part);
    HDX_TRY(improve(self, part, cut, &by_difference, err));
    if (by_time <= by_difference)
        memcpy(part.points, self->best, part.count * sizeof(point));
    return HDX_OK;
}

static hdx_status arrange(space *self, hdx_error *err)
{
    HDX_VEC(range) pending = {0};
    hdx_status status = hdx_vec_push(self->env, &pending,
                                     ((range){self->points, hdx_set_count(&self->functions)}), err);
    while (status == HDX_OK && pending.count) {
        range *part = &pending.items[pending.count - 1];
        if (part->count <= HDX_FUNCTIONS_PER_PAGE) {
            for (size_t i = 0; i < part->count; i++)
                part->points[i].place = part->points[i].heat;
            status = sort_points(self, pending.items[--pending.count], err);
            continue;
        }
        const size_t pages = (part->count + HDX_FUNCTIONS_PER_PAGE - 1) / HDX_FUNCTIONS_PER_PAGE;
        const size_t cut = pages / 2 * HDX_FUNCTIONS_PER_PAGE;
        status = bisect(self, *part, cut, err);
        const range rest = {part->points + cut, part->count - cut};
        part->count = cut;
        if (status == HDX_OK)
            status = hdx_vec_push(self->env, &pending, rest, err);
    }
    hdx_vec_free(self->env, &pending);
    return status;
}

hdx_status hdx_order_functions(const hdx_env *env, const hdx_pgo_trace *traces, size_t count,
                               hdx_u64_vec *order, hdx_error *err)
{
    space self = {env, .run_count = count};
    hdx_status status = open_space(&self, traces, err);
    const uint32_t functions = hdx_set_count(&self.functions);
    if (status == HDX_OK && functions)
        status = arrange(&self, err);
    if (status == HDX_OK)
        status = hdx_vec_reserve(env, order, functions, err);
    for (order->count = 0; status == HDX_OK && order->count < functions; order->count++)
        order->items[order->count] =
            hdx_set_array(&self.functions, uint64_t)[self.points[order->count].function];
    hdx_set_free(env, &self.functions);
    hdx_free(env, self.calls);
    hdx_free(env, self.points);
    hdx_free(env, self.ids);
    hdx_free(env, self.runs);
    return status;
}

hdx_status hdx_count_page_faults(const hdx_env *env, const hdx_u64_vec *order,
                                 const hdx_pgo_trace *traces, size_t count, uint64_t *area,
                                 hdx_error *err)
{
    hdx_set places = {0};
    size_t *touched_by = hdx_new_array(env, size_t, order->count / HDX_FUNCTIONS_PER_PAGE + 1);
    hdx_status status = touched_by ? HDX_OK : hdx_fail_memory(err);
    for (size_t i = 0; status == HDX_OK && i < order->count; i++)
        status = hdx_set_add(env, &places, &order->items[i], sizeof(uint64_t), NULL, err);
    *area = 0;
    for (size_t t = 0; status == HDX_OK && t < count; t++) {
        for (size_t step = 0, pages = 0; step < traces[t].length; step++) {
            const uint32_t place =
                hdx_set_find(&places, &traces[t].functions[step], sizeof(uint64_t));
            if (place == HDX_NO_ID)
                continue;
            pages += touched_by[place / HDX_FUNCTIONS_PER_PAGE] != t + 1;
            touched_by[place / HDX_FUNCTIONS_PER_PAGE] = t + 1;
            *area += pages;
        }
    }
    hdx_set_free(env, &places);
    hdx_free(env, touched_by);
    return status;
}
