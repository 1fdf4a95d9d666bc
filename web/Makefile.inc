libtracekeep_a_SOURCES += \
	web/access.c web/access.h \
	web/api.c web/api.h \
	web/api_captures.c \
	web/api_chart.c \
	web/api_coverage.c \
	web/api_description.c \
	web/api_export.c \
	web/api_import.c \
	web/api_inquiry.c web/api_inquiry.h \
	web/api_live.c \
	web/api_notes.c \
	web/api_pages.c \
	web/api_period.c web/api_period.h \
	web/api_probes.c \
	web/api_questions.c \
	web/api_source.c \
	web/api_target.c \
	web/api_watches.c \
	web/assets.c \
	web/body.c web/body.h \
	web/exchange.c web/exchange.h \
	web/form.c web/form.h \
	web/monitoring.c \
	web/origin.c web/origin.h \
	web/request.c web/request.h \
	web/routes.h \
	web/scratch.c web/scratch.h \
	web/secret.c web/secret.h \
	web/server.c web/server.h \
	web/tls.c web/tls.h \
	web/token.c web/token.h \
	web/turns.c web/turns.h

UI_FILES = \
	web/ui/app.js \
	web/ui/console/console.css \
	web/ui/console/console.js \
	web/ui/events/events.css \
	web/ui/events/events.js \
	web/ui/events/keeping.js \
	web/ui/events/leadup.js \
	web/ui/events/notes.js \
	web/ui/home/actions.js \
	web/ui/home/archive.js \
	web/ui/home/captures.js \
	web/ui/home/doctor.js \
	web/ui/home/drop.js \
	web/ui/home/figures.js \
	web/ui/home/fleet.js \
	web/ui/home/home.css \
	web/ui/home/home.js \
	web/ui/home/names.js \
	web/ui/home/patch.js \
	web/ui/home/port.js \
	web/ui/home/probes.js \
	web/ui/home/target.js \
	web/ui/home/upload.js \
	web/ui/icon.svg \
	web/ui/index.html \
	web/ui/lib/api.js \
	web/ui/lib/colours.js \
	web/ui/lib/dom.js \
	web/ui/lib/format.js \
	web/ui/lib/live.js \
	web/ui/lib/table.js \
	web/ui/lib/tooltip.js \
	web/ui/listing/controls.js \
	web/ui/listing/cursor.js \
	web/ui/listing/listing.css \
	web/ui/listing/listing.js \
	web/ui/listing/position.js \
	web/ui/listing/rows.js \
	web/ui/listing/scroller.js \
	web/ui/listing/stack.js \
	web/ui/listing/steps.js \
	web/ui/profile/columns.js \
	web/ui/profile/details.js \
	web/ui/profile/flame.js \
	web/ui/profile/histogram.js \
	web/ui/profile/profile.css \
	web/ui/profile/profile.js \
	web/ui/profile/watches.js \
	web/ui/shell/figures.js \
	web/ui/shell/help.js \
	web/ui/shell/login.js \
	web/ui/shell/place.js \
	web/ui/shell/search.js \
	web/ui/shell/shell.css \
	web/ui/shell/splitter.js \
	web/ui/shell/suggestions.js \
	web/ui/shell/theme.js \
	web/ui/shell/workspace.js \
	web/ui/source/colour.js \
	web/ui/source/files.js \
	web/ui/source/queries.js \
	web/ui/source/sheet.js \
	web/ui/source/source.css \
	web/ui/source/source.js \
	web/ui/source/text.js \
	web/ui/source/upload.js \
	web/ui/style.css \
	web/ui/timeline/axis.js \
	web/ui/timeline/camera.js \
	web/ui/timeline/closeups.js \
	web/ui/timeline/gestures.js \
	web/ui/timeline/hits.js \
	web/ui/timeline/layout.js \
	web/ui/timeline/ruler.js \
	web/ui/timeline/stage.js \
	web/ui/timeline/surface.js \
	web/ui/timeline/timeline.css \
	web/ui/timeline/timeline.js \
	web/ui/timeline/tracks.js

web/assets.$(OBJEXT): $(UI_FILES) Makefile
web/assets.$(OBJEXT): CPPFLAGS += -DUI_FILES="\"$$(echo $(UI_FILES) | tr ' ' ,)\""
web/api_description.$(OBJEXT): web/openapi.json
EXTRA_DIST += $(UI_FILES) web/openapi.json
