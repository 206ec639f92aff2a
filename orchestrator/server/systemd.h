/* systemd's protocol for a service of Type=notify. */
#pragma once

/* Says that the server answers. Does nothing outside such a service. */
void readiness_announce(void);
