# Each example checks its own result, so each is also a test.
