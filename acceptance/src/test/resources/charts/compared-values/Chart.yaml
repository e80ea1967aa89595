apiVersion: v2
name: compared-values
version: 1.0.0
