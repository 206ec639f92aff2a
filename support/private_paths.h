/* Where a template holds the copies of the private modules and providers that it uses. The
   providers are a packed mirror, which only `tofu init` reads. */
#pragma once

#define PRIVATE_DIR ".stackfan-private"
#define PRIVATE_MODULES PRIVATE_DIR "/modules"
/* If this file exists, a module that uses Huawei's provider need not say where it comes from. */
#define PRIVATE_IMPLIED_PROVIDER PRIVATE_DIR "/implied-provider"
#define PRIVATE_MIRROR PRIVATE_DIR "/providers"
#define PRIVATE_PROVIDERS "huawei.com/private-provider"
