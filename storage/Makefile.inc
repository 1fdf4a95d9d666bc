libtracekeep_a_SOURCES += \
	storage/archive/account.c storage/archive/account.h \
	storage/archive/bucket.c storage/archive/bucket.h \
	storage/archive/cache.c storage/archive/cache.h \
	storage/archive/curl_library.c storage/archive/curl_library.h \
	storage/archive/far.c storage/archive/far.h \
	storage/archive/far_summaries.c \
	storage/archive/format.c storage/archive/format.h \
	storage/archive/ledger.c storage/archive/ledger.h \
	storage/archive/mirror.c storage/archive/mirror.h \
	storage/archive/mirror_capture.c \
	storage/archive/parcel.c storage/archive/parcel.h \
	storage/archive/policy.c storage/archive/policy.h \
	storage/archive/post.c storage/archive/post.h \
	storage/archive/publisher.c storage/archive/publisher.h \
	storage/archive/s3.c storage/archive/s3.h \
	storage/archive/s3_answer.c storage/archive/s3_answer.h \
	storage/archive/sender.c storage/archive/sender.h \
	storage/archive/sender_private.h \
	storage/archive/sender_survey.c \
	storage/archive/standing.c storage/archive/standing.h \
	storage/archive/transfer.c storage/archive/transfer.h \
	storage/archive/upload.c storage/archive/upload.h \
	storage/archive/whole.c \
	storage/bundle.h \
	storage/bundle_export.c \
	storage/bundle_import.c \
	storage/capture_name.c \
	storage/catch_up.c storage/catch_up.h \
	storage/disk.c storage/disk.h \
	storage/disk_gate.c storage/disk_gate.h \
	storage/figures.c storage/figures.h \
	storage/images.c \
	storage/index.c storage/index.h \
	storage/job_queue.c storage/job_queue.h \
	storage/journal.c storage/journal.h \
	storage/notes.c storage/notes.h \
	storage/pack_writer.c storage/pack_writer.h \
	storage/pins.c storage/pins.h \
	storage/playback.c storage/playback.h \
	storage/queries.c \
	storage/record.c storage/record.h \
	storage/reindex.c storage/reindex.h \
	storage/retention.c storage/retention.h \
	storage/scan.c storage/scan.h \
	storage/scribe.c storage/scribe.h \
	storage/source_files.c storage/source_files.h \
	storage/sql.c storage/sql.h \
	storage/store.c storage/store.h \
	storage/store_private.h \
	storage/summaries.c storage/summaries.h \
	storage/summaries_file.c \
	storage/summaries_private.h \
	storage/target_span.c \
	storage/verify.c storage/verify.h \
	storage/writer.c storage/writer.h \
	storage/writer_open.c \
	storage/writer_private.h \
	storage/writer_replay.c
