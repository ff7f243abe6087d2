/* The values of a GPU's attributes. */
#pragma once

#include "mock/device/device.h"

/* The attribute must be one that the driver knows. */
int cushim_mock_device_attribute(const struct device *device, int attribute);
