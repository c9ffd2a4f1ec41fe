project:
  type: book
  output-dir: _site
  pre-render: report/pre_render.py
  post-render: report/post_render.py

# Pre-render writes the parts, chapters and appendices into this file.
metadata-files:
  - report/studies/_book.yml

book:
  title: Housing market report
  output-file: report
  search: true
  page-navigation: true
  favicon: report/favicon.svg
  sidebar:
    tools:
      - icon: file-earmark-pdf
        href: report.pdf
        text: The report as a PDF
  chapters:
    - index.qmd

lang: en
number-depth: 2

filters:
  - at: pre-ast
    path: report/filters.lua
  - at: post-render
    path: report/typst.lua

format:
  html:
    theme: [cosmo, report/theme.scss]
    css: report/fonts.css
    html-math-method: mathml
    lightbox: true
    include-after-body: report/scripts.html
  typst:
    pdf-standard: ua-1
    toc-depth: 2
    font-paths: [report/fonts, report/studies/_fonts]
    template-partials:
      - report/page.typ
      - report/typst-show.typ
