/* The file by which a directory is known to be a home. */
#pragma once

#define DATABASE_FILE "stackfan.db"
