// The real server, client and demo, over loopback. One translation unit, since
// parsing GoogleTest is most of what each would cost.
#include "tests/server/client_tests.h"
#include "tests/server/output_tests.h"
#include "tests/server/protocol_tests.h"
#include "tests/server/survival_tests.h"
