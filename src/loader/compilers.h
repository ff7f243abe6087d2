/* The driver opens its compilers by name, and crashes on those of another release, such as a compat driver's. */
#pragma once

/* Loads each compiler that lies beside this driver, unless the driver would find that very file by itself. They cannot
 * be unloaded, so call it only once the driver's cuInit has succeeded. */
void cushim_compilers_pin(void *driver);
