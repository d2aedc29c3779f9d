// Another scene for the shaders of scene.qml: other shapes, colours, lights and camera.
import QtQuick
import QtQuick3D

View3D {
    id: root
    width: 560; height: 420
    property real t: 0
    property bool unusual: false

    environment: SceneEnvironment {
        clearColor: "#142"; backgroundMode: SceneEnvironment.Color
        aoEnabled: true; aoStrength: 85; aoDistance: 20; aoDither: root.unusual
    }
    PerspectiveCamera { position: Qt.vector3d(root.t * 3, 260, 480); eulerRotation.x: -28 }
    DirectionalLight {
        eulerRotation: Qt.vector3d(-50, 35, 0); color: "#fed"
        castsShadow: true; shadowFactor: 80; csmNumSplits: root.unusual ? 2 : 0
    }
    PointLight { position: Qt.vector3d(150, 180, 120); color: "#8af"; brightness: 7 }
    SpotLight { position: Qt.vector3d(-120, 300, 60); eulerRotation.x: -80; color: "#f96"; brightness: 9; coneAngle: 45 }
    Model {
        source: "#Rectangle"; eulerRotation.x: -90; scale: Qt.vector3d(14, 12, 1)
        materials: PrincipledMaterial { baseColor: "tan"; roughness: .45 }
    }
    Repeater3D {
        model: 9
        Model {
            source: ["#Cone", "#Cylinder", "#Sphere"][index % 3]
            position: Qt.vector3d(220 * Math.cos(index * .7), 50, 220 * Math.sin(index * .7))
            eulerRotation.z: root.t * 2
            materials: PrincipledMaterial { baseColor: Qt.hsva(index / 9, .6, .9, 1); roughness: .3; metalness: index / 10 }
        }
    }
}
