title: mlblog
subtitle: Machine learning notes that run
description: Study notes on machine learning, in which every number and figure is computed by the page's own code.
author: The mlblog authors
language: en
timezone: Asia/Shanghai

# Set this before the first deploy, like https://NAME.github.io/blog
url: http://example.com
permalink: :year/:month/:day/:title/

menu:
  Archive: /archives/
  Tags: /tags/
  Guide: /guide/
  About: /about/
