#include "mock/base/state.h"

struct mock_state cushim_mock_state;
