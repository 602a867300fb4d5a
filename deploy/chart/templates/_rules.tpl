{{/* Written by "npm run generate". Do not edit. */}}
{{- define "planeyard.rules" -}}
{{- $known := .root.Files.Get "rules.json" | fromJson -}}
{{- $rules := get $known.base .scope -}}
{{- range $group := $known.groups -}}
{{- range $word := $.root.Values.controllers -}}
{{- if has $word $group.words -}}
{{- $rules = concat $rules (get $group $.scope) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- $rules | uniq | toJson -}}
{{- end -}}
