// Keeps templates out of the compile that follows each edit. `RT_ONCE class X<Y>;` has X<Y>
// compiled with a check's tests, and only declared in its adapter, which first defines
// RT_IN_ADAPTER.
#ifndef TESTS_KIT_COMPILED_ONCE_H_
#define TESTS_KIT_COMPILED_ONCE_H_

#include <string>

#ifdef RT_IN_ADAPTER
#define RT_ONCE extern template
#else
#define RT_ONCE template
#endif

RT_ONCE class std::basic_string<char>;

#endif  // TESTS_KIT_COMPILED_ONCE_H_
