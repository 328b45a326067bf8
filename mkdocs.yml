site_name: gameproof
site_description: Prove, refute and simulate theorems about learning in games
use_directory_urls: true  # else docs/search.md would replace the theme's search.html
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
hooks: [tools/site_hooks.py]
watch: [README.md]

theme:
  name: readthedocs
  highlightjs: false  # the site loads nothing from elsewhere
  navigation_depth: 2
extra_css: [site.css]
markdown_extensions:
  - toc: { permalink: "#" }
  - codehilite: { noclasses: true, guess_lang: false }

nav:
  - Overview: index.md
  - Tutorial:
      - The first half hour: tutorial.md
  - How to:
      - Write a claim: claims.md
      - Follow an orbit: orbits.md
      - Write a proof: proofs.md
      - Use your lemmas, and find constants: projects.md
      - Write a rule: rules.md
      - Draw actions at random: draws.md
      - Standard results: standard-results.md
      - Expand the Jacobian: expansion.md
      - Bound one game: bounds.md
      - Find equilibria: equilibria.md
      - Decide stability, and find cycles: stability.md
      - Simulate: simulation.md
      - Run exponential weights: exponential-weights.md
      - Run gradient methods: gradient-methods.md
      - Make a report: reports.md
      - Check claims in your tests: testing.md
      - Extend the toolkit: extending.md
  - Reference:
      - Glossary: glossary.md
      - Verdicts and exit statuses: verdicts.md
      - Commands: commands.md
      - Python functions: functions.md
      - Names in claims: names.md
      - Facts and lemmas: library.md
      - Games and their files: games.md
      - Experiments: experiments.md
      - Certificates: certificates.md
      - Formats: formats.md
      - Files, interrupts and threads: running.md
      - Benchmarks: benchmarks.md
      - The built-in claims: reports/verdicts.md
      - Errata: reports/errata.md
      - Changes: CHANGELOG.md
  - Explanation:
      - The automatic prover: prover.md
      - Sums of squares: squares.md
      - The search for counterexamples: search.md
      - The kernel: kernel.md
      - Architecture: architecture.md
