/* What the driver has open of other processes' pools. It gives one handle for a pool and one address for a place in it,
 * however often they are imported. It does not count the imports of a place, and confuses places that overlap. So those
 * are kept in order here. */
#pragma once

#include "api/ipc/import.h"

struct cushim_places;
struct cushim_place;

/* Opens the pool that the descriptor names. */
cushim_status cushim_places_attach(const char *call, int fd, struct cushim_places **places, CUmemoryPool *native);

/* Opens the handle's allocation, and gives its address. An older one that is open in its place is stale, and is closed
 * under its users. */
cushim_status cushim_place_open(const char *call, struct cushim_places *places,
                                const struct cushim_handle_fields *fields, const struct cushim_ledger_view *ledger,
                                struct cushim_place **place, CUdeviceptr *address);

/* Without @p driver_works, these two free only what the host holds. */
cushim_status cushim_place_close(const char *call, struct cushim_place *place, bool driver_works);
cushim_status cushim_places_detach(const char *call, struct cushim_places *places, bool driver_works);
