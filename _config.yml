title: Learning on a Budget
author: the authors of Learning on a Budget
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build]

repository:
  # As https://github.com/OWNER/NAME. It adds the buttons for the repository, Colab and Binder,
  # and a downloaded notebook installs the library from it.
  url: ""
  branch: main
  package: ""  # the URL of a wheel or a zip, to install the library from somewhere else

# Pages show the stored outputs. `make test` checks them against a fresh run.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false  # it drops the folded solutions; print_layout takes its place
  latex_documents:
    targetname: learning-on-a-budget.tex

sphinx:
  recursive_update: true
  local_extensions:
    browser_site: book/_tools
    equation_links: book/_tools
    glossary_search: book/_tools
    lecture_site: book/_tools
    page_buttons: book/_tools
    print_layout: book/_tools
  config:
    # Listed in full to leave out Thebe, whose unused script throws an error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_multitoc_numbering
      - sphinx_book_theme
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - sphinx_reredirects
      - browser_site
      - equation_links
      - glossary_search
      - lecture_site
      - page_buttons
      - print_layout
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer}]]
    html_theme_options:
      navbar_persistent: []  # otherwise the contents button is dead on phones
    myst_heading_anchors: 3
    # Published pages that have moved: the old name, and the new address as seen from there.
    redirects:
      book/09-algorithm-selection: 10-algorithm-selection.html
      book/10-later-methods: 11-later-methods.html
      book/11-beliefs: 12-beliefs.html
      book/12-worth-of-a-test: 13-worth-of-a-test.html
      book/13-adaptive-selector: 14-adaptive-selector.html
      book/14-our-study: 31-our-study.html
      book/33-our-study: 31-our-study.html
      book/18-real-clock: 17-your-own-table.html
      book/09-your-own-table: 17-your-own-table.html
      book/10-exact-svms: 20-exact-svms.html
      book/11-random-features: 21-random-features.html
      book/12-projection: 24-projection.html
      book/13-merging: 25-merging.html
      book/14-reduced-basis: 26-reduced-basis.html
      book/15-grid-search: 27-grid-search.html
      book/16-later-methods: 11-later-methods.html
      book/17-adaptive-selector: 14-adaptive-selector.html
      book/18-our-study: 31-our-study.html
      book/19-where-they-meet: 27-grid-search.html
      book/20-test-your-own-selector: 19-test-your-own-selector.html
      book/21-many-machines: 29-many-machines.html
      book/29-where-they-meet: 27-grid-search.html
      book/30-many-machines: 29-many-machines.html
      book/31-interior-point: 30-interior-point.html
      book/32-training-in-rounds: 29-many-machines.html
    # A static page has no kernel, so a slider shows its HTML frames and not its widget.
    nb_ipywidgets_js: {}
    nb_mime_priority_overrides:
      - [html, application/vnd.jupyter.widget-view+json, 1000]
    nb_code_prompt_show: Show the {type}
    nb_code_prompt_hide: Hide the {type}
    add_module_names: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    # scikit-learn adds these to every estimator, with links into its own manual.
    autodoc_default_options:
      exclude-members: set_fit_request, set_partial_fit_request, set_predict_request, set_predict_proba_request, set_score_request
    napoleon_custom_sections: [[Attributes, params_style]]
    nitpick_ignore_regex: [["py:class", "(pandas|numpy|sklearn|collections)\\..*"]]
    napoleon_use_rtype: false
    napoleon_attr_annotations: false
