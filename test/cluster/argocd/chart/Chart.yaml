apiVersion: v2
name: widgets
description: An operator's chart in the usual shape, for the tests.
version: 1.0.0
