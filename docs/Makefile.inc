# The pages keep their places, so that their links hold.
nobase_dist_doc_DATA = \
	README.md \
	web/openapi.json \
	$(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/docs/,*.md *.png reference/*.md)))
