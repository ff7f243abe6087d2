/* The mock's life in its process: loading, forking and exiting. */
#pragma once

/* As cushim_mock_lock, but safe before the mock's constructor has run. */
void cushim_mock_prepare_and_lock(void);

/* From now on, the driver shuts down when the process exits. */
void cushim_mock_shut_down_at_exit(void);
