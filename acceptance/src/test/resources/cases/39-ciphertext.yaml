# As SOPS leaves a Secret. The values are made up.
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  password: ENC[AES256_GCM,data:bWFkZXVw,iv:bWFkZXVwaXY=,tag:bWFkZXVwdGFn,type:str]
sops:
  mac: ENC[AES256_GCM,data:bWFkZXVw,iv:bWFkZXVwaXY=,tag:bWFkZXVwdGFn,type:str]
  version: 3.9.0
