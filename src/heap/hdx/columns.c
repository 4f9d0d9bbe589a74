#include "heap/hdx/columns.h"

/* All arithmetic is modulo 2^64, and a divisor of 0 counts as 1. */
typedef enum formula {
    PLAIN,   /* no prediction */
    SUM,     /* a + b - k */
    PRODUCT, /* a * b / k, rounded up; k is 1, 100 or 1000 */
    RATIO,   /* a * k / b */
    MIRROR   /* 2 * a / AllocCount - b: as far above the mean as the minimum is below */
} formula;

typedef struct rule {
    uint8_t quantity;
    formula formula;
    uint8_t a, b;
    uint16_t k;
} rule;

/* In the order of the file. */
static const rule columns[HDX_COUNTER_COLUMNS] = {
    {HDX_MASK, SUM, HDX_USUAL_MASK, HDX_ZERO, 0},
    {HDX_ALLOC_COUNT, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_MEAN_SIZE, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_TOTAL_SIZE, PRODUCT, HDX_MEAN_SIZE, HDX_ALLOC_COUNT, 1},
    {HDX_MEAN_LIFETIME, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_TOTAL_LIFETIME, PRODUCT, HDX_MEAN_LIFETIME, HDX_ALLOC_COUNT, 1},
    {HDX_MEAN_DENSITY, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_DENSITY, PRODUCT, HDX_MEAN_DENSITY, HDX_ALLOC_COUNT, 1},
    {HDX_TOTAL_LIFETIME_ACCESS_DENSITY, RATIO, HDX_DENSITY, HDX_MEAN_LIFETIME, 1000},

    {HDX_MIN_SIZE, SUM, HDX_MEAN_SIZE, HDX_ZERO, 0},
    {HDX_MAX_SIZE, MIRROR, HDX_TOTAL_SIZE, HDX_MIN_SIZE, 0},
    {HDX_MIN_LIFETIME, SUM, HDX_MEAN_LIFETIME, HDX_ZERO, 0},
    {HDX_MAX_LIFETIME, MIRROR, HDX_TOTAL_LIFETIME, HDX_MIN_LIFETIME, 0},
    {HDX_TOTAL_ACCESS_DENSITY, SUM, HDX_DENSITY, HDX_ZERO, 0},
    {HDX_TOTAL_ACCESS_COUNT, PRODUCT, HDX_TOTAL_ACCESS_DENSITY, HDX_MEAN_SIZE, 100},
    {HDX_MIN_ACCESS_COUNT, RATIO, HDX_TOTAL_ACCESS_COUNT, HDX_ALLOC_COUNT, 1},
    {HDX_MAX_ACCESS_COUNT, MIRROR, HDX_TOTAL_ACCESS_COUNT, HDX_MIN_ACCESS_COUNT, 0},
    {HDX_MIN_ACCESS_DENSITY, RATIO, HDX_MIN_ACCESS_COUNT, HDX_MIN_SIZE, 100},
    {HDX_MAX_ACCESS_DENSITY, RATIO, HDX_MAX_ACCESS_COUNT, HDX_MAX_SIZE, 100},
    {HDX_MIN_LIFETIME_ACCESS_DENSITY, RATIO, HDX_MIN_ACCESS_DENSITY, HDX_MIN_LIFETIME, 1000},
    {HDX_MAX_LIFETIME_ACCESS_DENSITY, RATIO, HDX_MAX_ACCESS_DENSITY, HDX_MAX_LIFETIME, 1000},
    {HDX_ALLOC_TIMESTAMP, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_DEALLOC_TIMESTAMP, SUM, HDX_ALLOC_TIMESTAMP, HDX_MEAN_LIFETIME, 0},
    {HDX_ALLOC_CPU_ID, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_DEALLOC_CPU_ID, SUM, HDX_ALLOC_CPU_ID, HDX_ZERO, 0},
    {HDX_NUM_MIGRATED_CPU, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_NUM_LIFETIME_OVERLAPS, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_NUM_SAME_ALLOC_CPU, SUM, HDX_ALLOC_COUNT, HDX_ZERO, 1},
    {HDX_NUM_SAME_DEALLOC_CPU, SUM, HDX_NUM_SAME_ALLOC_CPU, HDX_ZERO, 0},
    {HDX_DATA_TYPE_ID, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_ACCESS_HISTOGRAM_SIZE, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_HISTOGRAM_BYTES, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_PEAK_BYTES, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_LEAKED_BYTES, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_TEMPORARY_COUNT, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_ORIGIN, PLAIN, HDX_ZERO, HDX_ZERO, 0},
};

/* The writer's choice of the quantities that only serve to predict. */
static const rule derivations[] = {
    {HDX_MEAN_SIZE, RATIO, HDX_TOTAL_SIZE, HDX_ALLOC_COUNT, 1},
    {HDX_MEAN_LIFETIME, RATIO, HDX_TOTAL_LIFETIME, HDX_ALLOC_COUNT, 1},
    {HDX_DENSITY, PRODUCT, HDX_TOTAL_LIFETIME_ACCESS_DENSITY, HDX_MEAN_LIFETIME, 1000},
    {HDX_MEAN_DENSITY, RATIO, HDX_DENSITY, HDX_ALLOC_COUNT, 1},
};

static uint64_t bit(size_t number)
{
    return UINT64_C(1) << number;
}

uint64_t hdx_columns_for(uint32_t fields)
{
    uint64_t needed = (fields & ~HDX_FIELDS_HISTOGRAM) | bit(HDX_MASK);
    if (fields & HDX_FIELDS_HISTOGRAM)
        needed |= bit(HDX_HISTOGRAM_BYTES);
    uint64_t chosen = 0;
    for (size_t column = HDX_COUNTER_COLUMNS; column--;) {
        const rule *how = &columns[column];
        if (!(needed & bit(how->quantity)))
            continue;
        chosen |= bit(column);
        needed |= bit(how->a) | bit(how->b) | (how->formula == MIRROR ? bit(HDX_ALLOC_COUNT) : 0);
    }
    return chosen;
}

static uint64_t at_least_one(uint64_t number)
{
    return number + (number == 0);
}

HDX_ALWAYS_INLINE uint64_t union_of(const uint64_t *numbers)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
        bits |= numbers[i];
    return bits;
}

/* Doubles divide numbers this small exactly, and several times faster than integers do. */
HDX_ALWAYS_INLINE void divide(uint64_t *restrict numbers, const uint64_t *restrict divisors)
{
    const uint64_t divisor_bits = union_of(divisors);
    if (divisor_bits <= 1)
        return;
    if ((divisor_bits | union_of(numbers)) > INT32_MAX) {
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            numbers[i] = divisors[i] > 1 ? numbers[i] / divisors[i] : numbers[i];
        return;
    }
    for (size_t i = 0; i < HDX_WINDOW_ROWS; i++) {
        const int32_t divisor = (int32_t)divisors[i];
        const double quotient = (double)(int32_t)numbers[i] / (divisor + (divisor == 0));
        numbers[i] = (uint32_t)(int32_t)quotient;
    }
}

/* Division by a constant is only a multiplication. */
HDX_ALWAYS_INLINE void divide_rounding_up(uint64_t *numbers, uint64_t k)
{
    if (k == 100)
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            numbers[i] = (numbers[i] + 99) / 100;
    else if (k == 1000)
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            numbers[i] = (numbers[i] + 999) / 1000;
}

HDX_WIDE_VECTORS static void predict(const rule *how, const hdx_window *window,
                                     uint64_t *restrict out)
{
    const uint64_t *a = window->values[how->a], *b = window->values[how->b], k = how->k;
    switch (how->formula) {
    case PLAIN:
    case SUM:
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            out[i] = a[i] + b[i] - k;
        break;
    case PRODUCT:
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            out[i] = a[i] * at_least_one(b[i]);
        divide_rounding_up(out, k);
        break;
    case RATIO:
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            out[i] = a[i] * k;
        divide(out, b);
        break;
    case MIRROR:
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            out[i] = 2 * a[i];
        divide(out, window->values[HDX_ALLOC_COUNT]);
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            out[i] -= b[i];
        break;
    }
}

static void find_common_fields(hdx_window *window)
{
    uint64_t common = UINT64_MAX;
    for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
        common &= window->values[HDX_MASK][i];
    window->common_fields = common;
    window->some_fields = union_of(window->values[HDX_MASK]);
}

void hdx_window_derive(hdx_window *window)
{
    find_common_fields(window);
    for (size_t i = 0; i < HDX_COUNT_OF(derivations); i++)
        predict(&derivations[i], window, window->values[derivations[i].quantity]);
}

/* Zeroes the numbers of the rows that lack the field `quantity`. */
HDX_ALWAYS_INLINE void clear_absent(unsigned quantity, const hdx_window *window,
                                    uint64_t *restrict numbers)
{
    if (quantity <= HDX_LAST_FIELD && !(window->common_fields & bit(quantity)))
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            numbers[i] &= -(window->values[HDX_MASK][i] >> quantity & 1);
}

HDX_WIDE_VECTORS static bool encode(size_t column, const hdx_window *window,
                                    uint64_t *restrict stored)
{
    const rule *how = &columns[column];
    const uint64_t *values = window->values[how->quantity];
    if (how->quantity <= HDX_LAST_FIELD && !(window->some_fields & bit(how->quantity)))
        return false;
    if (how->formula == PLAIN) {
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            stored[i] = values[i];
    } else {
        predict(how, window, stored);
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++) {
            const uint64_t difference = values[i] - stored[i];
            stored[i] = difference << 1 ^ -(difference >> 63);
        }
    }
    clear_absent(how->quantity, window, stored);
    for (size_t i = window->rows; i < HDX_WINDOW_ROWS; i++)
        stored[i] = 0;
    return union_of(stored) != 0;
}

HDX_WIDE_VECTORS static void decode(size_t column, hdx_window *window,
                                    const uint64_t *restrict stored)
{
    const rule *how = &columns[column];
    uint64_t *values = window->values[how->quantity];
    if (how->formula == PLAIN) {
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            values[i] = stored[i];
    } else {
        predict(how, window, values);
        for (size_t i = 0; i < HDX_WINDOW_ROWS; i++)
            values[i] += stored[i] >> 1 ^ -(stored[i] & 1);
    }
    if (how->quantity == HDX_MASK)
        find_common_fields(window);
    clear_absent(how->quantity, window, values);
}

bool hdx_column_encode(size_t column, const hdx_window *window, uint64_t *stored)
{
    return encode(column, window, stored);
}

void hdx_column_decode(size_t column, hdx_window *window, const uint64_t *stored)
{
    decode(column, window, stored);
}
