# Instruments everything that is defined after it.

option(ALLOT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ALLOT_BUILD_FUZZERS "Build the libFuzzer targets, which need clang" OFF)

if(ALLOT_SANITIZE)
  # CAF's queues trip vptr and null, and g++ cannot compile Abseil with any of the null checks.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-sanitize=vptr,null,nonnull-attribute,returns-nonnull-attribute)
  add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

if(ALLOT_BUILD_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
