# Renders on each push to main and deploys to GitHub Pages. A pull request gets the PDF and deploys nothing.
# Once, in the repository's settings: set the Pages source to "GitHub Actions".
# A Pages site is public even when its repository is private, except on some enterprise plans.
name: Publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  render:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - name: Install housing-report
        run: |
          python -m pip install --constraint constraints.txt ".[jupyter]"
      - name: Render
        run: quarto render
      - name: Refuse addresses, or a break from the last edition
        run: housing-report publishable
      - name: Keep the PDF
        if: github.event_name == 'pull_request'
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: _site/report.pdf
          if-no-files-found: error
      - name: Keep the site
        if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  deploy:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: render
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    concurrency:
      group: pages
      cancel-in-progress: false
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
