/** @file The whole API. The mock has its own header, mock.h. */
#ifndef CUSHIM_CUSHIM_H
#define CUSHIM_CUSHIM_H

#include "buffer.h"
#include "device.h"
#include "driver.h"
#include "event.h"
#include "external.h"
#include "graph.h"
#include "image.h"
#include "ipc.h"
#include "launch.h"
#include "managed.h"
#include "module.h"
#include "pool.h"
#include "status.h"
#include "stream.h"

#endif
