/* The recordings of one process.
 * Threads: any may ask for a status, a name or a diagnosis; only its owner's starts, adjusts and
 * ends. */
#pragma once

#include "recorder/recording.h"

typedef struct Station Station;

Station *station_new(void);

/* Takes the source. */
bool station_record(Station *station, Source *source, const RecordingOptions *options,
                    GError **error);

/* Logs it, and lists the source as failed until it is ended. */
void station_report_failure(Station *station, const RecordingOptions *options,
                            const GError *failure);

/* Starts to record each probe that is plugged in and new to the station, in a capture of its own.
 */
void station_adopt_probes(Station *station, const RecordingOptions *options);

/* Likewise for one probe, though it may have been adopted before. */
bool station_adopt(Station *station, const char *spec, const RecordingOptions *options,
                   GError **error);

/* Ends the recording, but lists the source as stopped, and so it is not adopted again. */
bool station_stop(Station *station, const char *name, GError **error);

/* These go by the capture's name, and do nothing if it is not being recorded. */
void station_adjust(Station *station, const char *name, const Policy *policy, const Target *target);
void station_end(Station *station, const char *name);

/* A NULL policy ends their recordings. */
void station_adjust_adopted(Station *station, const Policy *policy);

/* Of RecordingStatus. */
GPtrArray *station_statuses(Station *station);

/* NULL if the station has no source of that name. */
RecordingStatus *station_status(Station *station, const char *name);

/* Examines the source of the recording with that capture name. */
bool station_diagnose(Station *station, const char *name, int64_t duration_us, Diagnosis *diagnosis,
                      GError **error);

/* Stops and stores every recording, and frees the station. The error is the first failure. */
bool station_finish(Station *station, GError **error);

/* A capture name for a source that was given none. */
char *station_name_for(const char *spec);

/* That of the station's source which uses the probe, or else the one that it would get. */
char *station_name_for_probe(Station *station, const char *spec);

json_t *station_probe_json(const Attached *probe);
