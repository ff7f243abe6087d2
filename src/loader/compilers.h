/* The driver opens its compilers by name, and crashes on those of another release, such as a compat driver's. */
#pragma once

/* Loads each compiler that lies beside this driver, unless the driver would find that very file by itself. They stay
 * loaded, so call it only for a driver that is known to suit the GPU. */
void cushim_compilers_pin(void *driver);
