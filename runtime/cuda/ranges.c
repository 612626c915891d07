/* Marks each spawn for Nsight, as an NVTX range. */
#include "common/target.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>

/* NULL unless a profiler is attached, which spares every other run the formatting. */
static nvtxDomainHandle_t domain;

static void create_domain(void) { domain = nvtxDomainCreateA("BSGP"); }

void bsgp_target_push_range(const bsgp_site *site) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_domain);
    if (!domain) return;
    char name[256];
    (void)snprintf(name, sizeof name, "%s:%d", site->function, site->line);
    nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = name};
    nvtxDomainRangePushEx(domain, &range);
}

void bsgp_target_pop_range(void) {
    if (domain) nvtxDomainRangePop(domain);
}
