image: nginx:1.29
# For the web pods. To see a release fail: --set-string 'annotations.simulate\.planeyard\.dev/exit-code=1'
annotations: {}
