/** @file The whole API. The mock has its own header, mock.h. */
#ifndef CUSHIM_CUSHIM_H
#define CUSHIM_CUSHIM_H

#include "driver.h"
#include "status.h"

#endif
