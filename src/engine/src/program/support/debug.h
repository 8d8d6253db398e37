// Checked containers walk the whole range in each binary search and heap step, which turns a fast
// program into a slow one. Only a short search is checked, where a mistake shows just as well.
#include_next <debug/debug.h>

#ifndef TRIBUNAL_IF_SHORT
#define TRIBUNAL_IF_SHORT(first, last, check) do { if (std::distance(first, last) <= 16) { check; } } while (0)
#undef __glibcxx_requires_heap
#undef __glibcxx_requires_heap_pred
#undef __glibcxx_requires_partitioned_lower
#undef __glibcxx_requires_partitioned_upper
#undef __glibcxx_requires_partitioned_lower_pred
#undef __glibcxx_requires_partitioned_upper_pred
#define __glibcxx_requires_heap(a, b)
#define __glibcxx_requires_heap_pred(a, b, p)
#define __glibcxx_requires_partitioned_lower(a, b, v) TRIBUNAL_IF_SHORT(a, b, __glibcxx_check_partitioned_lower(a, b, v))
#define __glibcxx_requires_partitioned_upper(a, b, v) TRIBUNAL_IF_SHORT(a, b, __glibcxx_check_partitioned_upper(a, b, v))
#define __glibcxx_requires_partitioned_lower_pred(a, b, v, p) TRIBUNAL_IF_SHORT(a, b, __glibcxx_check_partitioned_lower_pred(a, b, v, p))
#define __glibcxx_requires_partitioned_upper_pred(a, b, v, p) TRIBUNAL_IF_SHORT(a, b, __glibcxx_check_partitioned_upper_pred(a, b, v, p))
#endif
