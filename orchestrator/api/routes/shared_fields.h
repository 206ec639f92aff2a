/* The tables of the parts that several subjects' requests have. */
#pragma once

#include "api/fields.h"

const RequestType *fields_of_SetRef(void);
const RequestType *fields_of_OperationRef(void);
const RequestType *fields_of_Place(void);
const RequestType *fields_of_InstanceRef(void);
const RequestType *fields_of_ListOptions(void);
const RequestType *fields_of_SetListRequest(void);
const RequestType *fields_of_TargetOptions(void);
const RequestType *fields_of_RolloutOptions(void);
const RequestType *fields_of_RevisionChanges(void);
const RequestType *fields_of_SetDefinition(void);
const RequestType *fields_of_RfsInputs(void);
const RequestType *fields_of_TemplateRequest(void);
const RequestType *fields_of_DownloadOptions(void);
