# Downloads, renders and deploys to GitHub Pages, monthly and on each push to main. A pull request only gets the PDF.
# Once, in the repository's settings: set the Pages source to "GitHub Actions".
# A Pages site is public even when its repository is private, except on some enterprise plans.
name: Publish

on:
  push:
    branches: [main]
  schedule:
    - cron: "23 6 10 * *" # On the tenth, when most sources have the month before. GitHub delays runs on the hour.
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency: publish-${{ github.ref }}

jobs:
  render:
    runs-on: ubuntu-latest
    outputs:
      unchanged: ${{ steps.download.outputs.unchanged }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install housing-report
        run: |
          python -m pip install --constraint constraints.txt ".[jupyter]"
      - name: Download
        id: download
        env: # For each token_env, add a line as in NAME: and that secret, which only this step then sees.
          EVENT: ${{ github.event_name }}
        run: |
          if [ "$EVENT" = schedule ]; then
            housing-report download --if-changed >> "$GITHUB_OUTPUT"
          else
            housing-report download
          fi
      - uses: quarto-dev/quarto-actions/setup@v2
        if: steps.download.outputs.unchanged != 'true'
        with:
          version: 1.9.38
      - name: Render
        if: steps.download.outputs.unchanged != 'true'
        run: quarto render
      - name: Refuse addresses, or a break from the last edition
        if: steps.download.outputs.unchanged != 'true'
        run: housing-report publishable
      - name: Record the edition
        if: steps.download.outputs.unchanged != 'true'
        run: housing-report edition
      - name: Keep the PDF
        if: github.event_name == 'pull_request'
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: _site/report.pdf
          if-no-files-found: error
      - name: Keep the editions
        if: steps.download.outputs.unchanged != 'true' && github.ref == 'refs/heads/main'
        uses: actions/upload-artifact@v7
        with:
          name: editions
          path: editions
      - name: Keep the site
        if: steps.download.outputs.unchanged != 'true' && github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  deploy:
    if: needs.render.outputs.unchanged != 'true' && github.ref == 'refs/heads/main'
    needs: render
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Only this job may write to the repository, and it runs nothing but git. GitHub stops the schedule of a
  # repository that is idle for 60 days, so a monthly run leaves a commit even when it publishes nothing.
  commit:
    if: always() && github.ref == 'refs/heads/main' && (needs.deploy.result == 'success' || github.event_name == 'schedule')
    needs: [render, deploy]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          ref: main
      - uses: actions/download-artifact@v8
        if: needs.deploy.result == 'success'
        with:
          name: editions
          path: editions
      - name: Commit the edition
        env:
          EVENT: ${{ github.event_name }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          if [ -d editions ]; then git add editions; fi
          if ! git diff --cached --quiet; then
            git commit --message "Record the published edition"
          elif [ "$EVENT" = schedule ]; then
            git commit --allow-empty --message "Check the sources, and publish nothing new"
          fi
          git push
