site_name: affront
site_description: Offensive-language and hate-speech research on a laptop

theme:
  name: material
  font: false # Nothing is fetched from other sites.
  features: [navigation.sections, navigation.footer, toc.integrate, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [wide.css]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

# Under --strict, each warning fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

not_in_nav: results/regimes-lite-contrasts.md

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - how-to/score-your-texts.md
      - how-to/enter-a-shared-task.md
      - how-to/compare-regimes.md
      - how-to/ablate-members.md
      - how-to/add-a-member.md
      - how-to/another-language.md
      - how-to/gpu-or-cluster.md
      - how-to/make-a-small-model.md
      - how-to/use-python.md
  - Results:
      - results.md
      - results/claims.md
      - results/search.md
      - results/shared-tasks.md
      - model-card.md
      - benchmarks.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/python.md
      - reference/data.md
      - reference/tasks.md
      - reference/recipes.md
      - reference/members.md
      - reference/embeddings.md
      - reference/lexicon.md
      - reference/runs.md
      - reference/predicting.md
      - reference/studies.md
  - Background:
      - papers.md
      - architecture.md
