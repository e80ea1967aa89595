apiVersion: v2
name: compared-hooks
version: 1.0.0
